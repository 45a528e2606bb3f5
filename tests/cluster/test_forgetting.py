"""`db forget`, `--keep-jobs-days`, and a backup's way back."""

import contextlib
import subprocess
import time

import psycopg2
import pytest
from harness import PROGRAM, one_line_error, wait_for
from made_up_jobs import query, write_samples
from postgres import Postgres, sql
from sendmail import Sendmail

# An account that every system has, and that no text of the schema's names.
NAME = "daemon"
PRIVATE = (NAME, "her-thesis")


def dump_of(postgres, url):
    return subprocess.check_output([postgres.programs / "pg_dump", url])


def traces_in(data):
    """Also as a dump spells BYTEA."""
    return [
        text for text in PRIVATE if text.encode() in data or text.encode().hex().encode() in data
    ]


def traces_under(folder):
    return [
        path
        for path in folder.rglob("*")
        if traces_in(
            bytes(path.relative_to(folder)) + (path.read_bytes() if path.is_file() else b"")
        )
    ]


def backfill(site, *options):
    """Jobs 1 and 2 have the same CPUs of n1, so each is charged half."""
    span = f"{site.base}|{site.base + 600}"
    site.call(
        "job",
        "backfill",
        "-",
        "--store",
        site.url_of("an_agent", "agent"),
        input="JobID|User|Account|Start|End|NodeList|AllocTRES|State|JobName\n"
        f"1|{NAME}|climate|{span}|n1|cpu=4|COMPLETED|her-thesis\n"
        f"2|nobody|climate|{span}|n1|cpu=4|COMPLETED|other\n"
        f"3|{NAME}|{NAME}|{span}|n2|cpu=4|TIMEOUT|her-thesis\n",
    )
    site.drain(*options)


def add_jobs(site, *options):
    for node in ("n1", "n2"):
        site.add_samples(node, range(-2, 70), {"energy_uj 0": lambda at: 6 * 10**9 * (at + 9)})
    site.hook("start", 1, 0, "--user", NAME, "--nodes", "n1")
    site.hook("end", 1, 10, "--job-name", "her-thesis")
    backfill(site, *options)


def forget(site, *options, **run):
    store = ("--store", site.url_of("a_worker", "worker"))
    return site.jobwarden.call("db", "forget", "--user", NAME, *store, *options, **run)


@pytest.mark.parametrize("anonymize", [False, True])
def test_a_person_is_gone_for_good_and_their_neighbour_is_charged_the_same(
    site, postgres, anonymize
):
    books = site.folder / "books/accounting.db"
    apart = ("--accounting", books) if anonymize else ()
    add_jobs(site, *apart)
    Sendmail(site.jobwarden)
    site.call("notify", "--where", "nodes>0")
    site.call("access", "grant", "--project", "climate", NAME)
    site.sql("INSERT INTO job_warning SELECT job_key, 99, '/home/' || user_name FROM job")
    neighbour, totals = site.report(2), site.jobwarden.json("usage", "--by", "month")
    neighbour["warnings"].remove("/home/nobody")
    assert neighbour["energy"]["cpu_j"] == pytest.approx(100 * 600 / 2)
    assert traces_in(dump_of(postgres, site.url)) == list(PRIVATE)
    assert traces_under(site.published)
    # A job that is still running, and whose start is still in a spool.
    site.hook("start", 4, 20, "--user", NAME, "--nodes", "n2", "--job-name", "her-thesis")

    options = ("--publish-dir", site.published, "--yes", *apart, *["--anonymize"] * anonymize)
    done = forget(site, *options)
    assert (done.returncode, "2 jobs" in done.stderr) == (0, True), done.stderr
    if anonymize:
        assert site.jobwarden.json("usage", "--by", "month") == totals

    def assert_gone():
        assert traces_in(dump_of(postgres, site.url)) == []
        assert traces_under(site.published) + traces_under(books.parent) == []
        accounted = query(str(books) if apart else site.url, "SELECT job_id FROM job_accounting")
        assert {row[0] for row in accounted} - {"4"} == set("123" if anonymize else "2")

    assert_gone()
    site.call("job", "end", "--job-id", 4, "--user", NAME, "--job-name", "her-thesis")
    backfill(site, *apart)
    site.call("job", "recompute", 1, 2, 3)
    site.drain(*apart)
    assert_gone()
    # As weeks later, when the notices have expired.
    site.sql("DELETE FROM job_notice")
    backfill(site, *apart)
    assert_gone()
    assert [row[0] for row in site.jobs()] == list("1234" if anonymize else "2")
    assert site.report(2) == neighbour
    assert len(site.files("nobody")) == 1
    assert site.sql("SELECT * FROM work_queue") == []


def test_forgetting_asks_first_and_leaves_no_files_behind_unsaid(site, postgres):
    add_jobs(site)
    own = site.published / NAME / "notes.txt"
    own.write_text("not jobwarden's")
    (site.folder / "yes.toml").write_text("yes = true")
    folder = ("--publish-dir", site.published, "--config", "yes.toml")
    one_line_error(forget(site, "--yes"), "--publish-dir")
    one_line_error(forget(site, "--yes", "--publish-dir", site.published.parent), "--publish-dir")
    one_line_error(forget(site, *folder, "--yes", "--accounting", "typo.db"), "typo.db")
    as_reader = ("--store", site.url_of(NAME, "reader"), "--yes")
    one_line_error(forget(site, *folder, *as_reader), "permission denied")
    for answer in ("", "n\n"):
        done = forget(site, *folder, input=answer)
        assert done.returncode == 1
        assert "delete their 2 jobs?" in done.stderr
    assert len(site.jobs()) == 3
    assert len(site.files(NAME)) == 2

    done = forget(site, *folder, input="y\n")
    assert done.returncode == 0
    assert "stays" in done.stderr
    assert "DROP USER" in done.stderr
    assert list(own.parent.iterdir()) == [own]

    # The name's next owner.
    site.call("job", "start", "--job-id", 9, "--user", NAME, "--nodes", "n1")
    site.call("job", "end", "--job-id", 9, "--user", NAME)
    site.drain()
    assert site.sql("SELECT job_id, user_name FROM job ORDER BY 1") == [
        ("2", "nobody"),
        ("9", NAME),
    ]


def test_workers_clear_an_accounting_database_that_was_not_named(site, postgres):
    accounting = postgres.new_database()
    add_jobs(site, "--accounting", accounting)
    assert traces_in(dump_of(postgres, accounting))
    assert forget(site, "--publish-dir", site.published, "--yes").returncode == 0
    site.drain("--accounting", accounting)
    assert sql(accounting, "SELECT DISTINCT user_name FROM job_accounting") == [("nobody",)]


def test_a_worker_that_has_the_job_in_hand_does_not_bring_it_back(site, postgres):
    add_jobs(site)
    site.call("job", "recompute", 1)
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with contextlib.closing(psycopg2.connect(site.url)) as blocker:
        blocker.cursor().execute("LOCK sample_loss")
        worker = site.worker("--once")
        wait_for(lambda: site.value(waiting) == 1, "the worker to have read the job")
        options = ["--user", NAME, "--publish-dir", site.published, "--yes"]
        forgetter = site.jobwarden.launch([PROGRAM, "db", "forget", *options])
        wait_for(lambda: site.value(waiting) == 2 or forgetter.process.poll() is not None)
    assert (worker.wait(), forgetter.wait()) == (0, 0)
    assert traces_in(dump_of(postgres, site.url)) == traces_under(site.published) == []


@pytest.mark.parametrize("anonymize", [False, True])
def test_a_sqlite_store_with_the_files_beside_it(jobwarden, anonymize):
    options = ("--name", "her-thesis", "--tag", "for=her-thesis", "--store-command")
    assert jobwarden.call("run", *options, "--", "true", "her-thesis").returncode == 0
    user = jobwarden.json("report", "last")["job"]["user"]
    write_samples(jobwarden.folder / "other.csv", {("n1", "mem_free", ""): 1})
    jobwarden.json("import", "other.csv", "--job-id", "other", "--user", "nobody")
    state = jobwarden.store.parent
    assert {path.suffix for path in traces_under(state)} == {".db", ".json", ".spool"}

    done = jobwarden.call("db", "forget", "--user", user, "--yes", *["--anonymize"] * anonymize)
    assert done.returncode == 0, done.stderr
    assert traces_under(state) == []
    assert user.encode() not in jobwarden.store.read_bytes()
    users = [report["job"]["user"] for report in jobwarden.json("jobs")]
    assert users == [None] * anonymize + ["nobody"]


def test_old_jobs_expire_everywhere_but_only_on_request(site, postgres):
    site.add_samples("n1", range(-2, 62), {"energy_uj 0": lambda at: 6 * 10**9 * (at + 9)})
    site.job(1, 0, 10, "--job-name", "her-thesis", user=NAME)
    site.job(2, 0, 50, user="nobody")
    site.job(3, -9000, -8000, user=NAME)
    site.drain()
    neighbour = site.report(2)
    assert len(site.jobs()) == 3

    half_an_hour = (time.time() - site.base - 1800) / 86400
    site.drain("--keep-jobs-days", half_an_hour)
    site.call("job", "recompute", 1, 2)
    site.drain("--keep-raw-days", 1)
    assert site.report(2) == neighbour
    assert traces_in(dump_of(postgres, site.url)) == []
    assert site.files(NAME) == []
    assert site.sql("SELECT DISTINCT job_id FROM job_accounting") == [("2",)]
    # Job 1 is still needed for the share of job 2.
    site.drain("--keep-raw-days", 0)
    assert site.sql("SELECT job_id FROM scheduled_job ORDER BY 1") == [("1",), ("2",)]


def test_a_backup_is_restored_on_a_new_server(site, postgres, tmp_path):
    """With the commands of docs/people.md."""
    if site.sql("SELECT FROM pg_extension WHERE extname = 'timescaledb'"):
        pytest.skip("the new server lacks TimescaleDB")
    add_jobs(site)
    site.call("access", "grant", "--project", "climate", "leader")
    assert forget(site, "--publish-dir", site.published, "--yes").returncode == 0
    before = site.report(2)
    backup = tmp_path / "jobwarden.dump"
    subprocess.check_call([postgres.programs / "pg_dump", "-Fc", "--file", backup, site.url])

    with contextlib.closing(Postgres()) as server:
        site.url = site.jobwarden.env["JOBWARDEN_STORE"] = server.new_database()
        restore = ["--no-owner", "--no-privileges", "--single-transaction", "--dbname", site.url]
        subprocess.check_call([postgres.programs / "pg_restore", *restore, backup])
        site.call("db", "migrate")
        site.call("job", "recompute", 2)
        site.job(5, 20, 30, user="root")
        backfill(site)
        assert site.report(2) == before
        assert [row[0] for row in site.jobs()] == ["2", "5"]
        leader = site.url_of("leader", "reader")
        assert sql(leader, "SELECT DISTINCT job_id FROM job_samples") == [("2",)]
        may = "SELECT has_function_privilege('drop_samples(timestamptz)', 'EXECUTE')"
        assert sql(leader, may) == [(False,)]


def test_a_sqlite_store_is_backed_up_and_restored(jobwarden, tmp_path):
    assert jobwarden.call("run", "--", "true").returncode == 0
    before = jobwarden.json("report", "last")
    query(str(jobwarden.store), f"VACUUM INTO '{tmp_path}/backup.db'")
    jobwarden.call("db", "forget", "--user", before["job"]["user"], "--yes")
    assert jobwarden.json("jobs") == []
    (tmp_path / "backup.db").replace(jobwarden.store)
    assert jobwarden.json("report", "last") == before
