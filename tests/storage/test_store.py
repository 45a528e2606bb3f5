"""import, report and jobs, and the store's promises."""

import csv
import datetime
import io
import shutil

import pytest
from harness import TESTS, one_line_error
from made_up_jobs import query
from postgres import sql

ALL_METRICS = TESTS / "cases/all-core-metrics.csv"
SMALL = TESTS / "cases/three-steps.csv"


def test_report_gives_back_exactly_what_was_imported(jobwarden, any_store):
    imported = jobwarden.json("import", ALL_METRICS, "--job-id", "12[3].srv", "--user", "alice")
    assert jobwarden.json("report", "12[3].srv") == imported
    assert jobwarden.json("report", "last") == imported
    assert jobwarden.json("jobs") == [imported]
    text = jobwarden.call("report", "last").stdout
    assert "mem_bandwidth" in text
    assert max(map(len, text.splitlines())) <= 80


def test_importing_twice_changes_nothing(jobwarden):
    jobwarden.json("import", ALL_METRICS)
    before = jobwarden.store.read_bytes()
    assert "already" in jobwarden.call("import", ALL_METRICS).stderr
    assert jobwarden.store.read_bytes() == before


def test_an_id_is_one_job_only_where_the_times_overlap(jobwarden, any_store):
    jobwarden.json("import", SMALL, "--job-id", 1, "--end", 1767607210)
    jobwarden.json("import", SMALL, "--job-id", 1, "--start", 1767607210)
    assert len(jobwarden.json("jobs")) == 2
    assert jobwarden.json("report", 1)["job"]["start"] == "2026-01-05T10:00:10Z"
    assert (
        jobwarden.json("report", 1, "--end", 1767607205)["job"]["start"] == "2026-01-05T10:00:00Z"
    )
    jobwarden.json("import", SMALL, "--job-id", 1, "--cluster", "other")
    one_line_error(jobwarden.call("import", SMALL, "--job-id", 1), "2 records", "--replace")
    jobwarden.json("import", SMALL, "--job-id", 1, "--replace")
    assert sorted(report["job"]["cluster"] for report in jobwarden.json("jobs")) == [
        "local",
        "other",
    ]


def test_records_of_different_nodes_do_not_replace_each_other(jobwarden, any_store):
    for node in ("n1", "n2"):
        jobwarden.json("import", SMALL, "--job-id", 1, "--nodes", node)
    assert sorted(report["job"]["nodes"] for report in jobwarden.json("jobs")) == [["n1"], ["n2"]]


def test_a_result_never_overwrites_the_store_or_an_input(jobwarden, tmp_path):
    samples = shutil.copy(SMALL, tmp_path)
    jobwarden.json("import", samples)
    one_line_error(jobwarden.call("jobs", "--csv", jobwarden.store), "overwrite")
    one_line_error(jobwarden.call("aggregate", samples, "--json", SMALL.name), "overwrite")
    assert jobwarden.json("aggregate", samples) == jobwarden.json("report", "last")


def test_sites_query_job_metrics_in_stored_units(jobwarden, any_store):
    jobwarden.json("import", SMALL, "--job-id", 4711)
    columns = (
        "cluster, job_id, start_time, metric, unit, median_avg, median_stddev, min_p10, max_p90"
    )
    (row,) = query(any_store, f"SELECT {columns} FROM job_metrics")
    assert row[:2] + row[3:5] == ("local", "4711", "mem_free", "B")
    start = "2026-01-05T10:00:00Z"
    assert row[2] in (start, datetime.datetime.fromisoformat(start))
    assert row[5:] == pytest.approx((5e9, 13**0.5 * 1e9, 1.4e9, 11.4e9))


def test_jobs_filters_and_keeps_text_as_text(jobwarden, any_store):
    jobwarden.json("import", SMALL, "--job-id", '=1+"1",\x1b[2J', "--user", "alice")
    jobwarden.json("import", ALL_METRICS, "--job-id", "b", "--project", "p")

    def ids(*options):
        return [report["job"]["id"][0] for report in jobwarden.json("jobs", *options)]

    assert ids() == ["b", "="]
    assert ids("--user", "alice") == ["="]
    assert ids("--project", "p") == ids("--limit", 1) == ids("--start", 1767607300) == ["b"]
    assert ids("--state", "failed") == []
    assert "\x1b" not in jobwarden.call("jobs").stdout
    rows = list(csv.DictReader(io.StringIO(jobwarden.call("jobs", "--csv", "-").stdout)))
    assert [row["id"] for row in rows] == ["b", '\'=1+"1",?[2J']


def test_reading_creates_no_store(jobwarden):
    assert jobwarden.json("jobs") == []
    one_line_error(jobwarden.call("report", "last"), "no job")
    one_line_error(jobwarden.call("report", "17"), "'17'")
    assert not jobwarden.store.parent.exists()


@pytest.mark.parametrize("kind", ["later", "foreign", "text"])
def test_a_file_that_is_not_our_store_is_refused_untouched(jobwarden, tmp_path, kind):
    path = tmp_path / "other.db"
    if kind == "later":
        jobwarden.json("import", SMALL, "--store", path)
        query(path, "PRAGMA user_version = 1000")
    elif kind == "foreign":
        query(path, "CREATE TABLE recipes (name)")
    else:
        path.write_text("Not a database.\n" * 100)
    before = path.read_bytes()
    one_line_error(jobwarden.call("jobs", "--store", path), "other.db")
    assert jobwarden.call("import", ALL_METRICS, "--store", path).returncode == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "store",
    [
        "postgresql://me:secret@/jobs?host=FOLDER",
        "postgresql://me:sec%ZZret@/jobs?host=FOLDER",
        "postgresql://me:sec ret@/jobs?host=FOLDER",
        "postgresql://me:x/secret@/jobs?host=FOLDER",
        "postgresql://me:x@secret@/jobs?host=FOLDER",
        "postgresql:///jobs?host=FOLDER&password=secret",
        "postgresql:///jobs?host=FOLDER&password=secret&typo=1",
        "mysql://me:secret@/jobs",
        "host=FOLDER password=secret",
    ],
)
def test_no_message_shows_a_password(jobwarden, tmp_path, store):
    store = store.replace("FOLDER", str(tmp_path))
    (tmp_path / "c.toml").write_text(f'store = "{store}')
    for arguments in (
        ["jobs", "--store", store],
        ["jobs", store],
        ["jobs", "--config", "c.toml"],
        ["doctor", "--store", store],
        ["run", "--device", "cpu", "--store", store, "--", "true"],
    ):
        done = jobwarden.call(*arguments)
        assert done.stdout + done.stderr
        for part in ("secret", "ZZret", "sec ret"):
            assert part not in done.stdout + done.stderr, arguments


def test_a_server_store_of_a_later_version_is_refused(jobwarden, database):
    assert jobwarden.json("jobs", "--store", database) == []
    jobwarden.json("import", SMALL, "--store", database)
    assert "already" in jobwarden.call("import", SMALL, "--store", database).stderr
    sql(database, "UPDATE jobwarden_schema SET version = 1000")
    one_line_error(jobwarden.call("jobs", "--store", database), "later jobwarden")


def test_text_that_is_not_utf_8_is_stored(jobwarden, any_store):
    jobwarden.json("import", SMALL, "--user", "\udcffa\udced\udca0\udc80", errors="replace")
    assert "a" in jobwarden.json("report", "last")["job"]["user"]
