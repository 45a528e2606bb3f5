"""pause, resume, save and stop."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    PROGRAM,
    TRAINER,
    await_frozen,
    await_gone,
    await_running,
    one_line_error,
    process_state,
    wait_for,
)
from steering import await_doing, python, steer, watched

NO_HANDLER = [*TRAINER, "--on-signal", "die"]
NOBODY = 65534


@pytest.fixture
def begin(jobwarden, trainer):
    def start(*options, **how):
        run = jobwarden.start("--job-id", "j1", *options, **how)
        pid = trainer.await_start()["pid"]
        await_doing(jobwarden, "running")
        return run, pid

    return start


@pytest.mark.parametrize("guard", [[], ["--no-guard"]])
def test_a_pause_saves_and_frees_the_gpu_and_is_no_restart_for_heat(
    jobwarden, trainer, begin, guard
):
    run, pid = begin("--max-restarts", "0", *guard)
    assert (
        steer(jobwarden, "pause", "j1")
        == "Job j1 has saved and is paused; its GPU memory is free.\n"
    )
    assert process_state(pid) is None
    assert len(trainer.logged("signal")) == 1
    wait_for(lambda: " paused " in jobwarden.call("jobs").stdout)
    assert "no work since" in steer(jobwarden, "save", "j1")

    assert steer(jobwarden, "resume", "j1") == "Job j1 is running.\n"
    assert trainer.await_start(2)["argv"] == ["--resume-from-checkpoint", "auto"]
    trainer.finish()
    assert run.wait() == 0
    assert run.events == ["user_pause", "user_resume"]
    guarded = run.report["guard"]
    assert (guarded["total_pause_events"], guarded["total_paused_seconds"]) == (0, 0)
    assert guarded["total_user_paused_seconds"] > 0
    assert guarded["active"] == (not guard)
    assert jobwarden.json("report", "j1")["guard"] == guarded


def test_a_job_that_cannot_be_relaunched_is_frozen_and_the_answer_says_why(jobwarden, begin):
    _, pid = begin(command=NO_HANDLER)
    answer = steer(jobwarden, "pause", "last")
    assert (
        "is frozen; its GPU memory stays held, because nothing in the job catches SIGUSR1" in answer
    )
    await_frozen(pid)
    assert watched(jobwarden)[0]["frozen"]
    assert "has not saved, and is paused" in steer(jobwarden, "save", "j1", code=1)
    steer(jobwarden, "resume", "j1")
    await_running(pid)


def test_a_timed_pause_ends_by_itself(jobwarden, trainer, begin):
    run, _ = begin()
    steer(jobwarden, "pause", "j1", "--for-seconds", 0.5)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert run.report["guard"]["total_user_paused_seconds"] >= 0.5


def test_what_others_do_with_the_freed_gpu_does_not_end_the_run(jobwarden, gpu, trainer, begin):
    run, _ = begin("--critical-threshold-c", "95", "--max-cooling-seconds", "20")
    steer(jobwarden, "pause", "j1")
    gpu.set(99)
    gpu.await_reads()
    assert "goes on by itself, and is now waiting: GPU 0 is at 99" in steer(
        jobwarden, "resume", "j1"
    )
    gpu.set(92)
    await_doing(jobwarden, "cooling")
    assert len(trainer.logged("start")) == 1
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert run.events == ["user_pause", "user_resume", "pause", "resume"]


def test_a_cooling_job_is_listed_so_and_stays_paused_once_cool(jobwarden, gpu, trainer, begin):
    begin()
    gpu.set(95)
    assert "95 °C, and must be below 80 °C" in await_doing(jobwarden, "cooling")[0]["why"]
    wait_for(lambda: " cooling " in jobwarden.call("jobs", "--state", "running").stdout)
    assert jobwarden.json("jobs")[0]["job"]["doing"] == "cooling"
    assert "is now cooling" in steer(jobwarden, "resume", "j1")
    steer(jobwarden, "pause", "j1")
    gpu.set(60)
    gpu.await_reads()
    assert len(trainer.logged("start")) == 1


def test_a_save_leaves_the_job_running(jobwarden, trainer, begin):
    _, pid = begin()
    for count in (1, 2):
        assert steer(jobwarden, "save", "j1") == "Job j1 has saved.\n"
        assert len(trainer.logged("signal")) == count
    await_running(pid)
    assert watched(jobwarden)[0]["job"]["last_checkpoint"]


def test_a_job_that_exits_after_its_save_is_launched_again(jobwarden, trainer, begin):
    begin(command=[*TRAINER, "--on-signal", "acknowledge,exit"])
    steer(jobwarden, "save", "j1")
    assert "--resume-from-checkpoint" in trainer.await_start(2)["argv"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [("die", "nothing in the job catches"), ("nothing", "no checkpoint within")],
)
def test_a_save_that_does_not_come_fails_and_harms_nothing(jobwarden, begin, answer, reason):
    _, pid = begin("--checkpoint-grace-seconds", "0.3", command=[*TRAINER, "--on-signal", answer])
    assert reason in steer(jobwarden, "save", "j1", code=1)
    await_running(pid)


def test_stop_saves_then_ends_and_is_not_retried(jobwarden, trainer, begin):
    run, pid = begin("--name", "resnet")
    assert steer(jobwarden, "stop", "resnet") == "Job j1 has saved and ended.\n"
    assert process_state(pid) is None
    assert len(trainer.logged("signal")) == 1
    job = jobwarden.json("report", "j1")["job"]
    assert (job["state"], job["cause"]["text"]) == ("cancelled", "its owner stopped it")
    assert run.wait() == 128 + signal.SIGTERM
    assert not list(jobwarden.store.parent.rglob("*.live"))


def test_stop_says_if_the_job_could_not_save(jobwarden, begin):
    _, pid = begin(command=NO_HANDLER)
    steer(jobwarden, "pause", "j1")
    assert "has ended without a new checkpoint: nothing in" in steer(jobwarden, "stop", "j1")
    await_gone(pid)


def test_a_paused_job_can_be_stopped(jobwarden, begin):
    run, _ = begin()
    steer(jobwarden, "pause", "j1")
    assert "has saved and ended" in steer(jobwarden, "stop", "j1")
    assert run.wait() == 143


def test_an_errand_that_was_given_up_is_not_done_later(jobwarden, trainer, begin):
    run, pid = begin()
    run.process.send_signal(signal.SIGSTOP)
    await_frozen(run.process.pid)
    asking = jobwarden.launch([PROGRAM, "stop", "j1"])
    wait_for(lambda: errands(jobwarden))
    asking.process.send_signal(signal.SIGINT)
    assert asking.wait() == 1
    run.process.send_signal(signal.SIGCONT)
    await_doing(jobwarden, "running")
    await_running(pid)
    assert not trainer.logged("signal")


def errands(jobwarden):
    return [
        name
        for _, _, names in os.walk(jobwarden.store.parent)
        for name in names
        if "errand" in name
    ]


def test_a_job_that_is_not_running_or_not_clear_is_refused(jobwarden):
    one_line_error(jobwarden.call("pause", "j9"), "no job 'j9' is running")
    runs = [
        jobwarden.start("--name", "twin", command=python("input()"), stdin=subprocess.PIPE)
        for _ in range(2)
    ]
    await_doing(jobwarden, "running", 2)
    one_line_error(jobwarden.call("stop", "twin"), "several running jobs")
    for run in runs:
        run.process.kill()
        run.process.communicate()
    one_line_error(jobwarden.call("pause", "twin"), "no job 'twin' is running")


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_only_the_owner_and_root_may_steer(jobwarden, trainer):
    with tempfile.TemporaryDirectory() as name:
        shared = Path(name)
        program = shutil.copy(PROGRAM, shared)
        store = ("--store", shared / "jobs.db")
        jobwarden.start("--job-id", "j1", *store)
        pid = trainer.await_start()["pid"]
        wait_for(lambda: jobwarden.json("watch", *store))

        def as_another():
            done = subprocess.run(
                [program, "stop", "j1", *store],
                user=NOBODY,
                capture_output=True,
                text=True,
                env={},
                check=False,
            )
            one_line_error(done, "owner and root")

        shared.chmod(0o777)
        as_another()
        # Even where the owner has opened the folders to all.
        [live] = shared.glob("*/*.live")
        subprocess.run(["chmod", "-R", "a+rwX", shared], check=True)
        as_another()
        subprocess.run(["ln", "-s", "stop", live / "1.errand"], user=NOBODY, check=True)
        assert steer(jobwarden, "resume", "j1", *store) == "Job j1 is running.\n"
        await_running(pid)
        steer(jobwarden, "stop", "j1", *store)


SAVES_ONCE = """
import os, signal, time
def save(*_):
    signal.signal(signal.SIGUSR1, lambda *_: None)
    open(os.environ["JOBWARDEN_SENTINEL"], "w").close()
signal.signal(signal.SIGUSR1, save)
open("ready", "w").close()
time.sleep(100)
"""


def test_a_save_before_lost_work_is_not_passed_off_as_the_latest(jobwarden, gpu, tmp_path):
    options = ("--job-id", "j1", "--on-hot", "restart", "--checkpoint-grace-seconds", 3)
    run = jobwarden.start(*options, "--checkpoint-dir", "saves", command=python(SAVES_ONCE))
    wait_for((tmp_path / "ready").exists)
    await_doing(jobwarden, "running")
    steer(jobwarden, "save", "j1")
    gpu.set(95)
    run.await_message("no checkpoint acknowledged")
    await_doing(jobwarden, "cooling")
    assert "has not saved" in steer(jobwarden, "save", "j1", code=1)
    assert "without a new checkpoint" in steer(jobwarden, "stop", "j1")


@pytest.mark.parametrize(
    ("trouble", "state"), [({"status": 15}, "telemetry_lost"), ({"temp": 99}, "thermal_abort")]
)
def test_the_guards_limits_hold_again_after_a_pause(jobwarden, gpu, begin, trouble, state):
    limits = ("--max-cooling-seconds", 1, "--telemetry-timeout-seconds", 0.5)
    run, _ = begin(*limits, "--critical-threshold-c", 98, command=NO_HANDLER)
    steer(jobwarden, "pause", "j1")
    gpu.set(**trouble)
    steer(jobwarden, "resume", "j1")
    run.wait()
    assert run.report["job"]["state"] == state


def test_anothers_energy_and_kernels_in_a_pause_are_not_the_jobs(jobwarden, gpu, trainer, begin):
    gpu.set(power_mw=100_000)
    run, _ = begin("--sample-interval-seconds", 0.02)
    steer(jobwarden, "pause", "j1")
    gpu.await_reads(10)
    gpu.set(power_mw=600_000, xids=[31])
    gpu.await_reads(50)
    gpu.set(power_mw=100_000)
    gpu.await_reads(10)
    steer(jobwarden, "resume", "j1")
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert run.events == ["user_pause", "user_resume"]
    worked = run.report["job"]["duration_s"] - run.report["guard"]["total_user_paused_seconds"]
    assert run.report["energy"]["gpu_j"] == pytest.approx(100 * worked, rel=0.02)
