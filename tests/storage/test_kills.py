"""SIGKILL at 200 seeded moments: the store opens, and nothing that was confirmed is lost.

A moment is the return of a call that changes a file or sends a message. Others leave nothing
different behind, and a moment by the clock would mostly fall before the work or after it.
"""

import contextlib
import itertools
import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from archives import META, block, write_archive
from harness import FAKE_SYSTEM, TESTS, strict_json, wait_for
from made_up_jobs import query
from sampling import OFTEN, await_samples

SMALL = TESTS / "cases/three-steps.csv"


def kill_at_random(times, folder, attempt):
    """Calls attempt(number, environment), which gives the exit code, until that many were killed.

    The first is left alone, to count the calls. Each kill is in its own share of them.
    """
    log = folder / "calls"
    counted = {**FAKE_SYSTEM, "FAKE_PARENT": str(os.getpid())}
    assert attempt(0, {**counted, "FAKE_CALL_LOG": str(log)}) == 0
    calls = log.read_text().count("\n")
    assert calls >= 5
    chance = random.Random(20260105)
    numbers = itertools.count(1)
    for share in range(times):
        moment = 1 + int((share + chance.random()) * calls / times)
        # Some attempts make fewer calls than the first.
        while (code := attempt(next(numbers), {**counted, "FAKE_KILL_AFTER": str(moment)})) == 0:
            moment -= 1 + calls // 20
            assert moment > 0
        assert code == -signal.SIGKILL


def in_a_transaction(store):
    return Path(f"{store}-journal").exists()


def assert_sound(store):
    if "://" not in str(store) and Path(store).exists():
        assert query(store, "PRAGMA integrity_check") == [("ok",)]
        assert query(store, "PRAGMA foreign_key_check") == []


def await_its_processes(folder):
    """Those of a killed run end by themselves."""

    def is_ours(environment):
        with contextlib.suppress(OSError):
            return f"TEST_HOME={folder}\0".encode() in environment.read_bytes()

    wait_for(lambda: not any(map(is_ours, Path("/proc").glob("[0-9]*/environ"))), "their end")


def raw_files(jobwarden, job, ending):
    return list(jobwarden.store.parent.glob(f"*.raw/{job}-*.{ending}"))


def test_a_run_is_killed_while_its_job_works(jobwarden, any_store, gpu, tmp_path):
    chance = random.Random(20260105)
    confirmed = []
    for number in range(10):
        job = f"j{number}"
        gpu.set([60, 60, 95, 60, 95, 95, 60] * 20)
        run = jobwarden.start(*OFTEN, "--job-id", job, command=["sleep", "60"])
        (spool,) = wait_for(lambda job=job: raw_files(jobwarden, job, "spool"), "the spool")
        await_samples(jobwarden, 2000, spool)
        time.sleep(chance.uniform(0, 0.2))
        run.process.kill()
        assert run.wait() == -signal.SIGKILL
        await_its_processes(tmp_path)

        report = jobwarden.json("report", job) if number % 2 else jobwarden.json("jobs")[0]
        assert (report["job"]["id"], report["job"]["state"]) == (job, "interrupted")
        replayed = jobwarden.json("aggregate", spool)
        assert report["job"]["duration_s"] >= replayed["job"]["duration_s"] > 0
        for name in ("gpu_temperature", "mem_free"):
            for figure in ("min_p10", "max_p90"):
                assert report["metrics"][name][figure] == replayed["metrics"][name][figure]
        confirmed.insert(0, report)
    assert jobwarden.json("jobs") == confirmed
    assert any(report["guard"]["total_pause_events"] for report in confirmed)
    assert_sound(any_store)


def test_a_run_is_killed_as_it_starts_and_stores(jobwarden, any_store, tmp_path):
    confirmed = []
    seen = set()

    def attempt(number, env):
        job = f"j{number}"
        run = jobwarden.start(*OFTEN, "--job-id", job, command=["sleep", "0.05"], env=env)
        code = run.wait()
        await_its_processes(tmp_path)
        had_begun = all(
            any(path.stat().st_size for path in raw_files(jobwarden, job, ending))
            for ending in ("journal", "spool")
        )
        seen.add("in a transaction" if in_a_transaction(any_store) else "outside")
        listed = jobwarden.json("jobs")
        own = [report for report in listed if report["job"]["id"] == job]
        assert listed == own + confirmed
        assert len(own) == 1 if had_begun or run.json_path.exists() else len(own) <= 1
        for report in own:
            outcome = report["job"]["state"], report["job"]["exit_code"]
            assert outcome in (("completed", 0), ("interrupted", None))
            if run.json_path.exists() and outcome[0] == "completed":
                assert report["metrics"] == run.report["metrics"]
        if code != 0:
            seen.add(own[0]["job"]["state"] if own else "not begun")
        confirmed[:0] = own
        return code

    jobwarden.json("import", SMALL)
    confirmed += jobwarden.json("jobs")
    kill_at_random(20, tmp_path, attempt)
    assert "completed" in seen
    assert seen & {"not begun", "interrupted"}
    assert ("in a transaction" in seen) == ("://" not in any_store)
    assert_sound(any_store)


def test_an_import_is_killed(jobwarden, any_store, tmp_path):
    for job in range(3):
        data = {"mem_bw": {"node": block("GB/s", [job, 2, 4])}}
        meta = {**META, "jobId": job, "startTime": META["startTime"] - 1000 * job}
        write_archive(tmp_path / f"tree/{job}", data, meta)
    whole = [report["metrics"] for report in jobwarden.json("import", "tree")]
    stored_counts = set()
    torn = []
    attempts = []

    def attempt(number, env):
        label = ("--cluster", f"c{number}")
        done = jobwarden.call("import", "tree", *label, env=env)
        torn.append(in_a_transaction(any_store))
        stored = [report["metrics"] for report in jobwarden.json("jobs", *label)]
        assert stored == whole[: len(stored)]
        assert len(stored) >= done.stderr.count("is now in")
        if done.returncode != 0:
            stored_counts.add(len(stored))
        jobwarden.json("import", "tree", *label)
        attempts.append(number)
        return done.returncode

    kill_at_random(25, tmp_path, attempt)
    assert stored_counts >= {0, 1, 2}
    assert any(torn) == ("://" not in any_store)
    stored = jobwarden.json("jobs", "--limit", 1000)
    assert [report["metrics"] for report in stored] == [
        metrics for metrics in whole for _ in range(1 + len(attempts))
    ]
    assert_sound(any_store)


def schema_of(store):
    if "://" not in store:
        return query(store, "SELECT sql FROM sqlite_master ORDER BY name")
    return query(
        store,
        "SELECT relname, relnatts, relacl::text FROM pg_class"
        " WHERE relnamespace = 'public'::regnamespace ORDER BY relname",
    )


@pytest.mark.parametrize("kind", ["new file", "format 1", "new database", "database with a job"])
def test_a_migration_is_killed(jobwarden, request, tmp_path, kind):
    schemas = []
    unfinished = []

    def prepare(number):
        if "database" in kind:
            store = request.getfixturevalue("postgres").new_database()
        else:
            store = str(tmp_path / f"{number}.db")
        if kind == "format 1":
            shutil.copy(TESTS / "formats/store-1.db", store)
            return store, query(store, "SELECT job_id FROM job")
        if kind == "database with a job":
            return store, [(jobwarden.json("import", SMALL, "--store", store)["job"]["id"],)]
        return store, []

    def attempt(number, env):
        store, jobs = prepare(number)
        code = jobwarden.call("db", "migrate", "--store", store, env=env).returncode
        listed = jobwarden.json("jobs", "--store", store)
        assert sorted((report["job"]["id"],) for report in listed) == sorted(jobs)
        unfinished.append(bool(schemas) and schema_of(store) != schemas[0])
        assert jobwarden.call("db", "migrate", "--store", store).returncode == 0
        schemas.append(schema_of(store))
        assert schemas[-1] == schemas[0]
        assert_sound(store)
        return code

    kill_at_random(10, tmp_path, attempt)
    assert any(unfinished)


def test_a_worker_is_killed(site, tmp_path):
    site.base -= 3600
    site.add_samples("n1", range(120), gauges={"mem_free": lambda minute: 8e9})
    stages = set()

    def attempt(number, env):
        job = str(number)
        site.job(job, number, number + 1)
        code = site.jobwarden.call(*site.worker_arguments("--once"), env=env).returncode
        tables = ("scheduled_job", "job", "published_file")
        stages.add(sum(site.value(f"SELECT count(*) FROM {name}") - number for name in tables))
        for path in site.published.glob("root/*.json"):
            strict_json(path.read_text())
        # The next worker comes once this one's connection has closed and its claims have run out.
        others = "SELECT 1 FROM pg_stat_activity WHERE usename = 'a_worker'"
        others += " AND datname = current_database()"
        wait_for(lambda: not site.sql(others), "the server to notice")
        site.sql("UPDATE job_notice SET not_before = now()")
        site.drain()

        assert site.jobs() == [(str(n), n, n + 1, "completed") for n in range(number + 1)]
        assert len(list(site.published.glob("root/*"))) == number + 1
        (published,) = (file for file in site.files() if file["job"]["id"] == job)
        assert published["metrics"]["mem_free"]["median_avg"] == 8
        assert site.figures("job_accounting", job) == site.figures("job_metrics", job) != {}
        return code

    kill_at_random(50, tmp_path, attempt)
    assert stages == {0, 1, 2, 3}
