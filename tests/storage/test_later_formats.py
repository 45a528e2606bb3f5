"""What a later version has stored is refused, and stays byte for byte as it was."""

import os
import shutil
import struct
import subprocess
import zlib

import pytest
from harness import TESTS, one_line_error
from made_up_jobs import query
from postgres import sql
from stored_data import FORMATS, WORKER, leave_killed_runs, run_agent_once, succeed

LATER = 200
REFUSAL = "later jobwarden"
STORE_COMMANDS = [
    ("jobs",),
    ("usage",),
    ("report", "last"),
    ("compare", 4710, 4711),
    ("import", TESTS / "cases/three-steps.csv"),
    ("db", "migrate"),
]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def make_later(spool):
    """Gives each record a later version, with the right checksum."""
    rest, later = spool.read_bytes(), b""
    while rest:
        size = 10 + struct.unpack_from("<I", rest, 6)[0]
        record = rest[:4] + bytes([LATER]) + rest[5:size]
        later += record + struct.pack("<I", zlib.crc32(record))
        rest = rest[size + 4 :]
    spool.write_bytes(later)


def assert_refused(jobwarden, commands):
    for command in commands:
        done = jobwarden.call(*command)
        assert done.returncode == 1, command
        assert REFUSAL in done.stderr, command
    run = jobwarden.start(command=["sh", "-c", "exit 7"])
    assert run.wait() == 7
    assert REFUSAL in run.stderr


def test_a_store_file(jobwarden, tmp_path):
    folder = tmp_path / "later"
    folder.mkdir()
    store = shutil.copy(FORMATS / "store-1.db", folder)
    query(store, f"PRAGMA user_version = {LATER}")
    before = contents(folder)
    jobwarden.env["JOBWARDEN_STORE"] = store
    assert_refused(jobwarden, STORE_COMMANDS)
    assert REFUSAL in jobwarden.call("doctor").stdout.replace("\n", " ").replace("  ", "")
    shutil.rmtree(f"{store}.raw")  # The run's own spool.
    assert contents(folder) == before


def test_a_server_store(jobwarden, postgres, tmp_path):
    def dump():
        text = subprocess.check_output([postgres.programs / "pg_dump", url])
        return [line for line in text.splitlines() if b"restrict " not in line]  # A random key.

    url = jobwarden.env["JOBWARDEN_STORE"] = postgres.new_database()
    sql(url, (FORMATS / "postgres-1.sql").read_text())
    sql(url, f"UPDATE jobwarden_schema SET version = {LATER}")
    before = dump()
    (tmp_path / "sacct.txt").write_text("JobID|Start|End|NodeList\n1|1767607200|1767607260|n1\n")
    cluster = [WORKER, ("job", "recompute", 4711), ("job", "backfill", "sacct.txt")]
    assert_refused(jobwarden, STORE_COMMANDS + cluster)
    # The agent may be stopped before it has taken a sample of its own.
    shutil.copytree(FORMATS / "host-spool-2/samples", tmp_path / "spool/samples")
    waiting = set(tmp_path.glob("spool/samples/*.segment"))
    assert REFUSAL in run_agent_once(jobwarden)
    assert set() < waiting <= set(tmp_path.glob("spool/samples/*.segment"))
    assert dump() == before


def test_a_runs_spool(jobwarden, tmp_path):
    spool = tmp_path / "later.spool"
    shutil.copy(FORMATS / "run-1.spool", spool)
    make_later(spool)
    before = spool.read_bytes()
    for command in ("aggregate", "import"):
        one_line_error(jobwarden.call(command, spool), REFUSAL)
    assert spool.read_bytes() == before
    assert jobwarden.json("jobs") == []


@pytest.mark.parametrize("later", ["spools", "journals", "journals with no known line"])
def test_killed_runs(jobwarden, later):
    folder = leave_killed_runs(jobwarden, FORMATS / "killed-runs-1")
    for path in folder.rglob("*.*"):
        if later == "spools" and path.suffix in (".spool", ".done"):
            make_later(path)
        elif later != "spools" and path.suffix == ".journal":
            path.write_text(f"format {LATER}\n" + (path.read_text() if later == "journals" else ""))
            os.utime(path, (0, 0))
    before = contents(folder)
    done = succeed(jobwarden, "jobs", "--json", "-")
    assert done.stdout.split() == ["[]"]
    assert done.stderr.count(REFUSAL) == 2
    assert contents(folder) == before


def test_a_hosts_spool_is_set_aside(jobwarden, database, tmp_path):
    spool = shutil.copytree(FORMATS / "host-spool-1", tmp_path / "spool")
    for path in spool.glob("*/*"):
        make_later(path)
    before = sorted(contents(spool).values())
    jobwarden.env["JOBWARDEN_STORE"] = database
    succeed(jobwarden, "db", "migrate")
    assert run_agent_once(jobwarden).count(REFUSAL) == len(before)
    assert sorted(path.read_bytes() for path in spool.glob("*/*.refused")) == before
    assert sql(database, "SELECT count(*) FROM job_notice") == [(0,)]


def test_a_full_spool_drops_none_of_it(jobwarden, tmp_path):
    spool = shutil.copytree(FORMATS / "host-spool-1", tmp_path / "spool")
    for path in spool.glob("*/*"):
        make_later(path)
    before = set(contents(spool).values())
    away = f"postgresql:///jobs?host={tmp_path}"
    run_agent_once(jobwarden, "--store", away, "--max-spool-mb", 0.01)
    assert before <= set(contents(spool).values())
