"""Whatever a version has stored, every later one opens whole."""

import shutil
import sys

import pytest
from harness import TESTS, one_line_error, strict_json
from made_up_jobs import query
from postgres import sql
from stored_data import (
    FORMATS,
    WORKER,
    assert_holds,
    assert_same_figures,
    each_version,
    expected_of,
    leave_killed_runs,
    run_agent_once,
    succeed,
)

SAMPLE_SUMS = """SELECT job_id, node, metric, count(*), sum(value),
                   sum(value * extract(epoch FROM time - start_time))
                 FROM job_samples GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"""


@pytest.fixture
def restored(jobwarden, database, fixture):
    """The dump as the program's store, upgraded as an administrator would."""
    sql(database, fixture.read_text())
    jobwarden.env["JOBWARDEN_STORE"] = database
    succeed(jobwarden, "db", "migrate")
    return database


def rows_of(url, relation):
    rows = f"SELECT json_agg(row ORDER BY job_id, metric) FROM {relation} AS row"
    return sql(url, f"SET timezone = 'UTC'; {rows}")[0][0]


@each_version("store-*.db")
def test_a_store_file_keeps_its_jobs_and_is_upgraded(jobwarden, fixture, tmp_path):
    expected = strict_json((FORMATS / "run-1.json").read_text())
    store = shutil.copy(fixture, tmp_path)
    assert_holds(jobwarden.json("report", 4711, "--store", store), expected)
    text = succeed(jobwarden, "report", 4710, "--store", store).stdout
    assert "1 of 2 GPUs stood idle (GPU 1)" in text
    assert "▇▇▇" in text
    succeed(jobwarden, "db", "migrate")
    tables = "SELECT name, sql FROM sqlite_master WHERE tbl_name <> 'job_accounting' ORDER BY 1"
    for schema in ("PRAGMA user_version", tables):
        assert query(store, schema) == query(jobwarden.store, schema)


def test_a_store_file_keeps_what_format_3_added(jobwarden, tmp_path):
    store = shutil.copy(FORMATS / "store-3.db", tmp_path)
    expected = strict_json((FORMATS / "run-2.json").read_text())
    assert_holds(jobwarden.json("report", expected["job"]["run"], "--store", store), expected)


def test_the_current_store_has_its_fixtures(jobwarden):
    succeed(jobwarden, "db", "migrate")
    ((version,),) = query(jobwarden.store, "PRAGMA user_version")
    assert (FORMATS / f"store-{version}.db").exists()
    assert (FORMATS / f"postgres-{version}.sql").exists()


@each_version("run-*.spool")
def test_a_runs_spool_gives_its_figures(jobwarden, fixture):
    metrics = jobwarden.json("aggregate", fixture)["metrics"]
    assert_holds(metrics, expected_of(fixture)["metrics"], 1e-15)


@each_version("published-*.record")
def test_a_published_job_is_shown_whole(jobwarden, fixture, tmp_path):
    (tmp_path / ".root").mkdir()
    shutil.copy(fixture, tmp_path / ".root/2-1.record")
    where = ("--publish-dir", tmp_path, "--user", "root")
    assert_holds(jobwarden.json("jobs", *where)[0], expected_of(fixture))


def test_a_server_store_waits_for_its_administrator_and_loses_no_run(jobwarden, database):
    sql(database, (FORMATS / "postgres-2.sql").read_text())
    jobwarden.env["JOBWARDEN_STORE"] = database
    for command in (["jobs"], WORKER):
        one_line_error(jobwarden.call(*command), "db migrate")
    assert jobwarden.start("--job-id", "meanwhile", command=["true"]).wait() == 0
    assert sql(database, "SELECT version FROM jobwarden_schema") == [(2,)]
    succeed(jobwarden, "db", "migrate")
    assert jobwarden.json("report", "meanwhile")["job"]["state"] == "completed"


@each_version("postgres-*.sql")
def test_a_server_store_keeps_its_jobs_and_samples(jobwarden, restored, fixture):
    expected = expected_of(fixture)
    assert_holds(jobwarden.json("jobs"), expected["reports"])
    assert "▇" in succeed(jobwarden, "report", 4711).stdout
    for relation in ("job_metrics", "job_accounting"):
        assert_holds(rows_of(restored, relation), expected[relation])
    sums = [[*row[:4], float(row[4]), float(row[5])] for row in expected["job_samples"]]
    found = [[*row[:4], float(row[4]), float(row[5])] for row in sql(restored, SAMPLE_SUMS)]
    assert_holds(found, sums, 1e-15)


@each_version("postgres-*.sql")
def test_a_worker_carries_on_with_a_server_stores_work(jobwarden, restored, fixture, tmp_path):
    expected = expected_of(fixture)
    ended = [report for report in expected["reports"] if report["job"]["state"] != "running"]
    succeed(jobwarden, "job", "recompute", *(report["job"]["id"] for report in ended))
    sql(restored, "DELETE FROM job WHERE state <> 'running'")
    succeed(jobwarden, *WORKER, "--publish-dir", "published")
    for report in ended + expected["pending"]:
        assert_same_figures(jobwarden.json("report", report["job"]["id"]), report)
    assert len(list(tmp_path.glob("published/*/*.json"))) == len(ended + expected["pending"])

    succeed(jobwarden, "job", "end", "--job-id", 4714, "--exit-code", 1)
    succeed(jobwarden, *WORKER)
    (begun,) = (report["job"] for report in expected["reports"] if report not in ended)
    job = jobwarden.json("report", 4714)["job"]
    assert (job["start"], job["nodes"], job["state"]) == (begun["start"], begun["nodes"], "failed")


@each_version("accounting-*.db")
def test_an_accounting_file_keeps_its_rows_and_gains_more(jobwarden, database, fixture, tmp_path):
    path = shutil.copy(fixture, tmp_path)
    columns = ", ".join(row[1] for row in query(path, "PRAGMA table_info(job_accounting)"))
    before = query(path, f"SELECT {columns} FROM job_accounting")
    sql(database, (FORMATS / "postgres-1.sql").read_text())
    for command in (("db", "migrate"), WORKER):
        succeed(jobwarden, *command, "--store", database, "--accounting", path)
    assert set() < set(before) < set(query(path, f"SELECT {columns} FROM job_accounting"))


@each_version("host-spool-*[0-9]")
def test_an_agent_ships_a_hosts_spool(jobwarden, database, fixture, tmp_path):
    expected = expected_of(fixture)
    shutil.copytree(fixture, tmp_path / "spool")
    jobwarden.env["JOBWARDEN_STORE"] = database
    succeed(jobwarden, "db", "migrate")
    assert "damaged" not in run_agent_once(jobwarden)
    assert list(tmp_path.glob("spool/*/*.*")) == []
    succeed(jobwarden, *WORKER)
    assert_same_figures(jobwarden.json("report", 4715), expected["report"])
    assert sql(database, "SELECT count(*) FROM sample WHERE node = 'n1'") == [
        (expected["samples"],)
    ]
    assert sql(database, "SELECT sum(samples) FROM sample_loss") == [(expected["lost"],)]


@each_version("killed-runs-*[0-9]")
def test_killed_runs_and_steps_are_stored_from_their_journals(jobwarden, fixture):
    folder = leave_killed_runs(jobwarden, fixture)
    for report, expected in zip(jobwarden.json("jobs"), expected_of(fixture), strict=True):
        assert_same_figures(report, expected)
    assert list(folder.rglob("*.journal")) == []


@each_version("checkpoints-*[0-9]")
def test_a_requeued_job_finds_its_checkpoint(jobwarden, fixture, tmp_path):
    shutil.copytree(fixture, tmp_path / "checkpoints")
    (saved,) = fixture.glob("step-*/network.json")
    requeued = {"SLURM_JOB_ID": "4717", "SLURM_RESTART_COUNT": "1"}
    example = [sys.executable, TESTS.parent / "examples/train_numbers.py", "--steps", 4]
    run = jobwarden.start(
        command=example, env={**requeued, "PYTHONPATH": str(TESTS.parent / "python")}
    )
    assert run.wait() == 0
    assert f"resumed at step {strict_json(saved.read_text())[0]}" in run.stdout
