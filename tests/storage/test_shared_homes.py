"""SQLite's WAL mode is unsafe where several hosts mount the store."""

import contextlib
import shutil
import sqlite3

import pytest
from harness import FAKE_SYSTEM, TESTS, one_line_error
from made_up_jobs import query

SMALL = TESTS / "cases/three-steps.csv"
MAGIC = {"NFS": "0x6969", "Lustre": "0x0bd00bd0", "ext4": "0xef53"}


def on(file_system):
    return {**FAKE_SYSTEM, "FAKE_FILE_SYSTEM": MAGIC[file_system]}


def mode(store):
    return query(store, "PRAGMA journal_mode")[0][0]


@pytest.mark.parametrize("file_system", MAGIC)
def test_a_new_store_is_never_in_wal_mode(jobwarden, file_system):
    jobwarden.json("import", SMALL, env=on(file_system))
    assert mode(jobwarden.store) == "delete"
    said = " ".join(jobwarden.call("doctor", env=on(file_system)).stdout.split())
    assert (f"on {file_system}, so never in WAL mode" in said) == (file_system != "ext4")


@pytest.mark.parametrize("file_system", MAGIC)
def test_a_store_that_was_put_in_wal_mode_leaves_it_with_all_it_holds(jobwarden, file_system):
    jobwarden.json("import", SMALL)
    with contextlib.closing(sqlite3.connect(jobwarden.store, isolation_level=None)) as tool:
        tool.execute("PRAGMA journal_mode = WAL")
        tool.execute("UPDATE job SET job_id = 'only in the log'")
        for ending in ("", "-wal"):
            shutil.copy(f"{jobwarden.store}{ending}", jobwarden.folder / f"copy.db{ending}")
    (report,) = jobwarden.json("jobs", "--store", "copy.db", env=on(file_system))
    assert report["job"]["id"] == "only in the log"
    assert mode(jobwarden.folder / "copy.db") == ("wal" if file_system == "ext4" else "delete")


def test_another_programs_database_stays_in_wal_mode(jobwarden, tmp_path):
    query(tmp_path / "other.db", "PRAGMA journal_mode = WAL")
    query(tmp_path / "other.db", "CREATE TABLE recipes (name)")
    before = (tmp_path / "other.db").read_bytes()
    one_line_error(jobwarden.call("jobs", "--store", "other.db", env=on("NFS")), "another program")
    assert (tmp_path / "other.db").read_bytes() == before
