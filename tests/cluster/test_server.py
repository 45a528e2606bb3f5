"""PostgreSQL as sites have it: in a schema of any name, for years, and over a network."""

import contextlib
import ctypes
import os
import socket
from pathlib import Path

import psycopg2
import pytest
from cluster_site import Site
from harness import PROGRAM
from postgres import sql


def test_a_schema_whose_name_needs_quotes(jobwarden, postgres):
    url = postgres.new_database()
    ((name,),) = sql(url, "SELECT current_database()")
    sql(url, f'CREATE SCHEMA "Job-Stats"; ALTER DATABASE {name} SET search_path = "Job-Stats"')
    site = Site(jobwarden, url)
    site.call("db", "migrate")
    site.job("7", 0, 10, user="alice")
    site.job("8", 10, 20, user="alice")
    site.drain("--keep-raw-days", 1)
    assert len(jobwarden.json("jobs", "--store", site.url_of("alice", "reader"))) == 2


def test_expiry_reads_only_what_it_deletes_after_pages_were_reused(jobwarden, postgres):
    site = Site(jobwarden, postgres.new_database())
    pages_read = "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class"
    pages_read += " WHERE relname IN ('sample', 'sample_by_time', 'sample_by_node')"
    with contextlib.closing(psycopg2.connect(site.url)) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        for day in range(12):
            cursor.execute(
                "INSERT INTO sample SELECT to_timestamp(n), 0, 1, 1, 1, 1, NULL, 'n' || n %% 50,"
                " NULL, NULL, '{}', array_fill(n::float8, '{20}')"
                " FROM generate_series(%s, %s) AS n",
                (4000 * day, 4000 * day + 3999),
            )
            cursor.execute("SELECT drop_samples(to_timestamp(%s))", (4000 * (day - 4),))
            cursor.execute("VACUUM ANALYZE sample")
    with contextlib.closing(psycopg2.connect(site.url)) as connection:
        cursor = connection.cursor()
        cursor.execute(f"SELECT drop_samples(to_timestamp(28015)); {pages_read}")
        assert 0 < cursor.fetchone()[0] <= 40
        cursor.execute("SELECT count(*), pg_relation_size('sample') / 8192 > 400 FROM sample")
        assert cursor.fetchone() == (20_000 - 15, True)


def test_data_that_a_server_leaves_unacknowledged_ends_the_connection_in_two_minutes(jobwarden):
    pidfd_getfd = 438
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"postgresql://127.0.0.1:{server.getsockname()[1]}/none"
        pid = jobwarden.launch([PROGRAM, "worker", "--store", url]).process.pid
        with server.accept()[0], open(os.pidfd_open(pid)) as process:
            links = {int(fd.name): os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir()}
            number = max(fd for fd, target in links.items() if target.startswith("socket:"))
            copy = ctypes.CDLL(None).syscall(pidfd_getfd, process.fileno(), number, 0)
            if copy < 0:
                pytest.skip("needs to look at a child's socket")
            with socket.socket(fileno=copy) as workers:
                assert workers.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 120_000
