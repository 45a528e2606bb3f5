"""What other commands show of a run that is still going, or was killed."""

import os
import shutil
import socket

from harness import await_gone, wait_for
from made_up_jobs import query, write_samples
from sampling import OFTEN, await_samples


def states(jobwarden, *options):
    return [(one["job"]["id"], one["job"]["state"]) for one in jobwarden.json("jobs", *options)]


def journals(jobwarden):
    return list(jobwarden.store.parent.glob("*.raw/*.journal"))


def await_report(jobwarden, condition):
    def found():
        reports = jobwarden.json("jobs", "--limit", 1)
        return reports and condition(reports[0]) and reports[0]

    return wait_for(found, "the run to show")


def has_temperature(report):
    return "gpu_temperature" in report["metrics"]


def kill(jobwarden, run):
    """Returns once nothing writes to the spool any more."""
    probe = run.helper("probe")
    run.process.kill()
    run.wait()
    await_gone(probe)


def test_a_run_is_shown_so_far_and_stored_once(jobwarden, any_store, gpu, trainer, tmp_path):
    samples = write_samples(tmp_path / "old.csv", {("n1", "x", ""): 1}, start=1_000_000_000)
    jobwarden.json("import", samples, "--job-id", "old")
    run = jobwarden.start(*OFTEN, "--job-id", "live")
    trainer.await_start()
    await_report(jobwarden, has_temperature)
    assert states(jobwarden) == [("live", "running"), ("old", "unknown")]
    assert states(jobwarden, "--reverse", "--limit", 1) == [("old", "unknown")]
    assert states(jobwarden, "--where", "gpu_temperature=60") == [("live", "running")]
    assert [row["jobs"] for row in jobwarden.json("usage")] == [1]
    assert query(any_store, "SELECT job_id FROM job") == [("old",)]

    gpu.set(91)
    paused = await_report(jobwarden, lambda report: report["guard"]["total_paused_seconds"] > 0)
    assert (paused["guard"]["total_pause_events"], paused["guard"]["pause_threshold_c"]) == (1, 90)
    for name in ("live", "last"):
        text = jobwarden.call("report", name).stdout
        assert text.startswith("Job live has been running for")
        assert "pause at 91 °C" in text

    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert "replaces" not in run.stderr
    assert journals(jobwarden) == []
    assert states(jobwarden) == [("live", "completed"), ("old", "unknown")]


def test_a_killed_run_is_stored_as_interrupted(jobwarden, any_store, gpu, trainer):
    run = jobwarden.start(*OFTEN, "--job-id", "killed", "--base-power-w", 100)
    trainer.await_start()
    await_report(jobwarden, has_temperature)
    gpu.set(91)
    run.await_message("pausing")
    gpu.set(60)
    trainer.await_start(2)
    await_report(jobwarden, lambda report: len(report["guard"]["events"]) == 2)
    kill(jobwarden, run)

    report = jobwarden.json("report", "killed")
    assert (report["job"]["state"], report["job"]["exit_code"]) == ("interrupted", None)
    assert report["metrics"]["gpu_temperature"]["min_p10"] == 60
    assert [event["kind"] for event in report["guard"]["events"]] == ["pause", "resume"]
    assert 0 < report["energy"]["base_j"] <= 100.001 * report["job"]["duration_s"]
    assert journals(jobwarden) == []
    shutil.rmtree(jobwarden.store.parent / "jobs.db.raw", ignore_errors=True)
    shutil.rmtree(jobwarden.store.parent / "postgresql.raw", ignore_errors=True)
    assert jobwarden.json("jobs") == [report]


def test_a_killed_step_does_not_replace_one_that_ran_beside_it(jobwarden, trainer):
    step = lambda number: {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": number}  # noqa: E731
    killed = jobwarden.start(*OFTEN, env=step("0"))
    await_report(jobwarden, has_temperature)
    assert jobwarden.start(command=["true"], env=step("1")).wait() == 0
    await_samples(jobwarden, spool=next(iter(journals(jobwarden))).with_suffix(".spool"))
    kill(jobwarden, killed)
    assert sorted(states(jobwarden)) == [("7", "completed"), ("7.0", "interrupted")]


def test_a_killed_run_with_a_long_command_is_found(jobwarden):
    command = ["sh", "-c", "sleep 60", "x" * 100_000]
    run = jobwarden.start(*OFTEN, "--job-id", "long", "--store-command", command=command)
    await_report(jobwarden, has_temperature)
    kill(jobwarden, run)
    assert states(jobwarden) == [("long", "interrupted")]


def test_a_killed_run_that_has_lost_its_header_is_pointed_out(jobwarden):
    run = jobwarden.start(*OFTEN)
    await_report(jobwarden, has_temperature)
    kill(jobwarden, run)
    spool = journals(jobwarden)[0].with_suffix(".spool")
    spool.write_bytes(spool.read_bytes()[1:])
    assert "start of its spool is damaged" in jobwarden.call("jobs").stderr
    assert has_temperature(jobwarden.json("import", spool))


def test_a_journal_that_outlives_its_stored_job_changes_nothing(jobwarden, trainer):
    run = jobwarden.start(*OFTEN, "--job-id", "done")
    await_report(jobwarden, has_temperature)
    (journal,) = journals(jobwarden)
    text = journal.read_text()
    trainer.finish()
    assert run.wait() == 0
    journal.write_text(text)
    assert jobwarden.json("jobs") == [run.report]
    assert journals(jobwarden) == []


def test_a_run_on_another_host_lives_while_its_journal_is_fresh(jobwarden, trainer):
    run = jobwarden.start(*OFTEN, "--job-id", "far")
    await_report(jobwarden, has_temperature)
    kill(jobwarden, run)
    (journal,) = journals(jobwarden)
    here = socket.gethostname().split(".")[0]
    journal.write_text(journal.read_text().replace(f"run {here} ", "run other ") + "event 17")
    assert states(jobwarden) == [("far", "running")]
    long_ago = journal.stat().st_mtime - 360
    os.utime(journal, (long_ago, long_ago))
    assert states(jobwarden) == [("far", "interrupted")]


def test_a_killed_run_is_shown_and_kept_while_it_cannot_be_stored(jobwarden, trainer, tmp_path):
    samples = write_samples(tmp_path / "old.csv", {("n1", "x", ""): 1}, start=1_000_000_000)
    jobwarden.json("import", samples)
    run = jobwarden.start(*OFTEN, "--job-id", "killed")
    await_report(jobwarden, has_temperature)
    kill(jobwarden, run)
    refusal = "CREATE TRIGGER full BEFORE INSERT ON job BEGIN SELECT raise(ABORT, 'no room'); END"
    query(jobwarden.store, refusal)
    done = jobwarden.call("report", "last")
    assert done.stdout.startswith("Job killed was interrupted")
    assert "no room" in done.stderr
    query(jobwarden.store, "DROP TRIGGER full")
    assert states(jobwarden, "--state", "interrupted") == [("killed", "interrupted")]
    assert journals(jobwarden) == []


def run_with_the_store_away(jobwarden, **variables):
    jobwarden.store.mkdir(parents=True)
    run = jobwarden.start("--job-id", "kept", command=["true"], env=variables)
    assert run.wait() == 0
    assert "not stored" in run.stderr
    jobwarden.store.rmdir()
    return run


def test_a_job_that_is_stored_later_keeps_its_warnings(jobwarden):
    run = run_with_the_store_away(jobwarden, SLURM_JOB_ID="7", SLURM_JOB_NUM_NODES="2")
    assert "one node of the job's 2" in run.report["warnings"][0]
    assert jobwarden.json("report", "kept") == run.report


def test_a_spool_does_not_expire_before_its_job_is_stored(jobwarden):
    run_with_the_store_away(jobwarden)
    expire = ("run", "--job-id", "later", "--keep-raw-mb", 0, "--", "true")
    jobwarden.call(*expire)
    assert states(jobwarden) == [("later", "completed"), ("kept", "completed")]
    jobwarden.call(*expire)
    assert list(jobwarden.store.parent.glob("*.raw/kept*")) == []


def test_a_spool_that_cannot_be_read_is_tried_again(jobwarden, tmp_path):
    run_with_the_store_away(jobwarden)
    (spool,) = jobwarden.store.parent.glob("*.raw/*.spool")
    aside = spool.rename(tmp_path / "aside")
    spool.mkdir()
    assert "cannot read" in jobwarden.call("jobs").stderr
    spool.rmdir()
    aside.rename(spool)
    assert states(jobwarden) == [("kept", "completed")]


def test_an_ended_job_whose_spool_is_gone_is_mentioned(jobwarden):
    run_with_the_store_away(jobwarden)
    (spool,) = jobwarden.store.parent.glob("*.raw/*.spool")
    spool.unlink()
    assert "its spool is empty or gone" in jobwarden.call("jobs").stderr


def test_a_run_waits_for_its_own_server(jobwarden, postgres):
    own, other = postgres.new_database(), postgres.new_database()
    for store in (own, other):
        jobwarden.call("db", "migrate", "--store", store)
    read_only = {"PGOPTIONS": "-c default_transaction_read_only=on"}
    run = jobwarden.start("--job-id", "kept", "--store", own, command=["true"], env=read_only)
    assert run.wait() == 0
    assert "not stored" in run.stderr
    said = jobwarden.call("jobs", "--store", other).stderr
    assert f"it is for --store {own}" in said
    assert ".journal" in said
    assert states(jobwarden, "--store", other) == []
    assert states(jobwarden, "--store", own) == [("kept", "completed")]
