"""The store with the SQLite of RHEL 9, and with that of RHEL 8."""

import os
import shutil

import pytest
from harness import TESTS, one_line_error
from stored_data import FORMATS, succeed


def use_sqlite(jobwarden, version):
    prefixes = os.environ.get("JOBWARDEN_TEST_OLD_SQLITES")
    if not prefixes:
        pytest.skip("JOBWARDEN_TEST_OLD_SQLITES is not set")
    jobwarden.env["LD_LIBRARY_PATH"] += f":{prefixes}/sqlite-{version}/lib"


def test_3_34_stores_upgrades_and_reads(jobwarden):
    use_sqlite(jobwarden, "3.34")
    jobwarden.store.parent.mkdir(parents=True)
    shutil.copy(FORMATS / "store-1.db", jobwarden.store)
    earlier = len(jobwarden.json("jobs"))
    assert jobwarden.start(command=["true"]).wait() == 0
    imported = jobwarden.json("import", TESTS / "cases/all-core-metrics.csv", "--job-id", "x")
    assert jobwarden.json("report", "x") == imported
    for key in ("kwh", "name", "ipc"):
        assert len(jobwarden.json("jobs", "--sort", key)) == earlier + 2
    assert sum(month["jobs"] for month in jobwarden.json("usage", "--by", "month")) == earlier + 2
    succeed(jobwarden, "db", "migrate")
    # The version of the library that wrote the file last.
    assert int.from_bytes(jobwarden.store.read_bytes()[96:100]) == 3_034_000


def test_an_older_one_is_refused_by_name(jobwarden):
    use_sqlite(jobwarden, "3.26")
    one_line_error(jobwarden.call("db", "migrate"), "3.34", "3.26")
    run = jobwarden.start(command=["sh", "-c", "exit 7"])
    assert run.wait() == run.report["job"]["exit_code"] == 7
