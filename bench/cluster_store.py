"""Ingest and the worker, beside a table with one row for each reading on the same server."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import (
    PROGRAM,
    ROOT,
    STATISTICS,
    TOOL,
    Finished,
    Table,
    median_run,
    require_close,
    require_same_statistics,
    timed,
    wait_until,
    write_output,
)
from postgres import SERVER_USER, Postgres, sql

FIRST_SAMPLE = 1767571200  # As in tool/made_up_node.hpp.
SIX_HOURS = 361
CLUSTER_NODES = 5632
# A server as a site would set it up, but for its size. Commits wait for the disk.
SETTINGS = "-c fsync=on -c shared_buffers=1GB -c max_wal_size=8GB -c work_mem=256MB"
READING_TABLE = """
DROP TABLE IF EXISTS reading;
CREATE TABLE reading (time timestamptz, node text, metric text, id text, value float8);
CREATE INDEX ON reading (node, time);
CREATE INDEX ON reading USING brin (time)"""
POOL = """[databases]\n* = host={0} user=test\n[pgbouncer]\npool_mode = transaction
auth_type = any\nlisten_port = 6432\nunix_socket_dir = {0}\ndefault_pool_size = 8\n"""


def new_store(server: Postgres) -> str:
    store: str = server.new_database()
    timed(PROGRAM, "db", "migrate", "--store", store)
    return store


def value(store: str, statement: str) -> float:
    return float(sql(store, statement)[0][0])


def ship(
    folder: Path, store: str, nodes: int, samples: int, at_once: int = 1, first: int = FIRST_SAMPLE
) -> float:
    timed(TOOL, "spools", nodes, samples, folder, first)
    sql(store, "CHECKPOINT")
    return timed(TOOL, "ship", nodes, at_once, folder, store).seconds


def copy_readings(server: Postgres, store: str, rows: Path) -> float:
    """The rows are encoded beforehand, which the agents' are not."""
    sql(store, READING_TABLE)
    sql(store, "CHECKPOINT")
    copy = f"\\copy reading FROM '{rows}' (FORMAT binary)"
    return timed(server.programs / "psql", "-X", store, "-c", copy).seconds


@contextlib.contextmanager
def pgbouncer(server: Postgres) -> Iterator[None]:
    (server.folder / "pool.ini").write_text(POOL.format(server.folder))
    argv = ["/usr/sbin/pgbouncer", "-q", "pool.ini"]
    with subprocess.Popen(argv, cwd=server.folder, **SERVER_USER) as pool:
        try:
            wait_until((server.folder / ".s.PGSQL.6432").exists, "PgBouncer")
            yield
        finally:
            pool.kill()


def ingest(table: Table, folder: Path) -> None:
    nodes = 16
    with contextlib.closing(Postgres(SETTINGS)) as server:
        rows = write_output(folder / "rows", TOOL, "readings", nodes, SIX_HOURS)
        ours, theirs = [], []
        for _ in range(3):
            store = new_store(server)
            ours.append(ship(folder, store, nodes, SIX_HOURS))
            theirs.append(copy_readings(server, store, rows))
        readings = value(store, "SELECT count(*) FROM reading")
        total = "SELECT sum(value::bigint) FROM reading"
        our_total = "SELECT sum(value) FROM sample, unnest(counts || levels::bigint[]) AS value"
        if sql(store, total) != sql(store, our_total):
            raise SystemExit("the answers differ: the stored readings have different sums")
        table.heading(f"ingest: {readings:,.0f} readings of {nodes} nodes, one client at a time")
        rates = [readings / statistics.median(times) for times in (ours, theirs)]
        sizes = [
            value(store, f"SELECT pg_total_relation_size('{name}')") / readings
            for name in ("sample", "reading")
        ]
        for label, rate, size in zip(("from spools", "a row each"), rates, sizes, strict=True):
            table.row(label, f"{rate / 1e6:.2f} million readings/s, {size:.1f} bytes each")
        table.target("readings a second", rates[0] / rates[1], "x", least=10)
        table.target("bytes", sizes[0] / sizes[1], "x", most=0.2)

        label = f"a minute of {CLUSTER_NODES} nodes, each connecting"
        with pgbouncer(server):
            for way, port in (("through PgBouncer", 6432), ("directly", 5432)):
                store = new_store(server)
                seconds = ship(folder, f"{store}&port={port}", CLUSTER_NODES, 1, at_once=16)
                stored = value(store, "SELECT count(DISTINCT node) FROM sample")
                require_close("the number of nodes", stored, CLUSTER_NODES, 0)
                table.target(f"{label} {way}", seconds, " s", most=20)
        (folder / "nothing.sql").write_text("SELECT 1")
        each_anew = ("--connect", "-n", "-c16", "-j2", "-t", CLUSTER_NODES // 16)
        bare = timed(server.programs / "pgbench", *each_anew, "-f", folder / "nothing.sql", store)
        table.row("as many direct connections that only SELECT 1", f"{bare.seconds:.1f} s")


def aggregate_job(folder: Path, store: str, nodes: int) -> Finished:
    """The whole of `worker --once`. Its job's id is the number of nodes."""
    spool = ("--spool-dir", folder / "hooks")
    where = ("--store", store, *spool)
    job = ("--job-id", nodes, "--nodes", f"node[0000-{nodes - 1:04}]", "--user", "bench", *spool)
    timed(PROGRAM, "job", "start", *job, "--time", FIRST_SAMPLE)
    timed(PROGRAM, "job", "end", *job, "--time", FIRST_SAMPLE + 60 * (SIX_HOURS - 1))
    runs = []
    for _ in range(3):
        runs.append(timed(PROGRAM, "worker", "--once", *where))
        series = f"SELECT series FROM job_metrics WHERE job_id = '{nodes}' AND metric = 'ipc'"
        require_close("the number of CPUs", value(store, series), 128 * nodes, 0)
        timed(PROGRAM, "job", "recompute", nodes, "--store", store)
    return median_run(runs)


def worker(table: Table, folder: Path) -> None:
    slice_nodes = 8
    table.heading("worker: a job of 6 hours on nodes of 128 CPUs, with all core metrics")
    os.environ.update(JOBWARDEN_SETTLE_SECONDS="0", JOBWARDEN_KEEP_RAW_DAYS="10000")
    with contextlib.closing(Postgres(SETTINGS)) as server:
        runs = {}
        for nodes in (256, 64, slice_nodes):
            store = new_store(server)
            ship(folder, store, nodes, SIX_HOURS, at_once=2)
            sql(store, "VACUUM ANALYZE")
            runs[nodes] = run = aggregate_job(folder, store, nodes)
            table.row(f"{nodes} nodes", f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB")

        rows = write_output(folder / "rows", TOOL, "readings", slice_nodes, SIX_HOURS)
        copy_readings(server, store, rows)
        sql(store, "VACUUM ANALYZE")
        began = time.perf_counter()
        theirs = sql(store, (ROOT / "bench/peers/row_per_reading.sql").read_text())
        seconds = time.perf_counter() - began
        ours = sql(store, f"SELECT metric, {', '.join(STATISTICS)} FROM job_metrics")
    by_metric = [
        {metric: dict(zip(STATISTICS, figures, strict=True)) for metric, *figures in answer}
        for answer in (ours, theirs)
    ]
    require_same_statistics("SQL", *by_metric)
    table.row(f"{slice_nodes} nodes in SQL, {len(theirs)} metrics", f"{seconds:.2f} s")
    each = {nodes: run.seconds / nodes for nodes, run in runs.items()}
    table.target("speed for each node, against SQL", seconds / slice_nodes / each[256], "x", 20)
    table.target("memory", runs[256].peak_mb, " MB", most=256)
    table.target("time for each node, of 256 against 64", each[256] / each[64], "x", most=1.2)
