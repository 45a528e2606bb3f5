"""`run` inside a scheduler's job, on a node that has an agent."""

from harness import wait_for
from mortal import MORTAL, befall

IN_JOB = {"SLURM_JOB_ID": "7", "SLURMD_NODENAME": "n1"}


def run_in_job(site, *options, **start):
    reader = ("--store", site.url_of("a_user", "reader"), "--spool-dir", site.spool("n1"))
    return site.jobwarden.start(*reader, *options, env=IN_JOB, **start)


def finish_job(site):
    site.await_samples("n1")
    site.call("job", "end", "--job-id", 7, "--exit-code", 2)
    site.drain()
    return site.report("7")


def start_job(site, *agent_options, user="root"):
    site.agent("n1", *agent_options)
    site.call("job", "start", "--job-id", 7, "--user", user, "--nodes", "n1")


def test_thermal_events_join_the_schedulers_job(site, trainer, gpu):
    start_job(site)
    run = run_in_job(site, "--critical-threshold-c", 99, "--store-command")
    trainer.await_start()
    gpu.set(95)
    trainer.await_event("signal")
    gpu.set(60)
    trainer.await_start(2)
    gpu.set(100)
    assert run.wait() == 2
    assert "not stored" not in run.stderr
    report = finish_job(site)
    for event in report["guard"]["events"] + (own := run.report["guard"])["events"]:
        del event["elapsed_s"]  # The job began before the run.
    assert report["guard"] == own
    assert run.events == ["pause", "resume", "critical"]
    assert [state for *_, state in site.jobs()] == ["thermal_abort"]
    assert "trainer.py" in report["job"]["command"]


def test_a_runs_cause_joins_the_job_without_its_secret(site, trainer):
    start_job(site)
    run = run_in_job(site, command=[*MORTAL, "--every-steps", 2])
    trainer.await_event("saved")
    befall(site.jobwarden, "crash", "s3cret")
    assert run.wait() == 1
    job = finish_job(site)["job"]
    assert job["cause"] == {"kind": "exception", "text": "it raised RuntimeError"}
    assert job["last_checkpoint"]["path"] == run.report["job"]["last_checkpoint"]["path"]


def test_a_runs_labels_and_progress_join_the_job(site):
    start_job(site)
    lines = 'for step in 1 2 3; do echo "step=$step loss=0.5" >>"$JOBWARDEN_PROGRESS"; done'
    run = run_in_job(site, "--name", "resnet", "--tag", "lr=0.1", command=["sh", "-c", lines])
    assert run.wait() == 0
    report = finish_job(site)
    assert (report["job"]["name"], report["job"]["tags"]) == ("resnet", {"lr": "0.1"})
    assert (report["progress"]["steps_done"], report["progress"]["loss"]) == (3, 0.5)


def test_the_events_of_a_killed_run_have_arrived(site, trainer, gpu):
    start_job(site)
    run = run_in_job(site)
    trainer.await_start()
    gpu.set(95)
    trainer.await_event("signal")
    gpu.await_reads()
    run.process.kill()
    run.wait()
    report = finish_job(site)
    assert [event["kind"] for event in report["guard"]["events"]] == ["pause"]
    assert len(site.jobs()) == 1


def test_nobody_adds_events_to_the_job_of_another(site):
    start_job(site, user="daemon")
    hot = ("--simulate-temperature", "0:100", "--critical-threshold-c", 99)
    run = run_in_job(site, *hot, "--max-cooling-seconds", 0.1)
    assert run.wait() == 2
    assert run.events
    report = finish_job(site)
    assert (report["guard"]["events"], report["job"]["state"]) == ([], "failed")


def reasons_now(site):
    site.await_samples("n1")
    newest = "SELECT reasons FROM sample JOIN sample_layout USING (layout_key) ORDER BY time DESC"
    return " ".join(site.value(newest))


def test_a_job_borrows_the_counters_for_as_long_as_it_runs(site, trainer):
    start_job(site)
    run = run_in_job(site, "--release-counters")
    trainer.await_start()
    assert " root" in reasons_now(site)
    trainer.finish()
    assert run.wait() == 0
    assert "--release-counters" in run.report["unavailable"]["ipc"]
    wait_for(lambda: " root" not in reasons_now(site), "the agent to count again")


def test_an_agent_may_keep_the_counters(site):
    start_job(site, "--keep-counters")
    run = run_in_job(site, "--release-counters", command=["true"])
    assert run.wait() == 0
    assert "the node's agent keeps them" in run.stderr
