"""attach: however it ends, the tree is thawed and never killed."""

import os
import signal

import pytest
from harness import (
    PROGRAM,
    TRAINER,
    await_frozen,
    await_running,
    one_line_error,
    process_state,
    wait_for,
)
from steering import QUICK_SAMPLES, await_doing, configure, python, steer


@pytest.fixture
def tree(jobwarden, trainer):
    """A trainer and its worker."""
    jobwarden.launch([*TRAINER, "--forks", "1"])
    return [trainer.await_start()["pid"], trainer.await_event("worker")["pid"]]


def attach(jobwarden, pid, *options):
    quick = ("--poll-interval-seconds", "0.02", *QUICK_SAMPLES)
    return jobwarden.launch([PROGRAM, "attach", pid, *quick, *options])


def test_it_freezes_and_thaws_until_the_job_ends(jobwarden, gpu, trainer, tree):
    gpu.set(95, pids=[tree[1]], memory_used=30_000_000_000, utilization=90)
    configure(
        jobwarden, 'on_hot = "restart"\ncritical_threshold_c = 93\ntime_limit_seconds = 0.1\n'
    )
    run = attach(jobwarden, tree[0], "--name", "late")
    for pid in tree:
        await_frozen(pid)
    gpu.set(60)
    for pid in tree:
        await_running(pid)
    trainer.finish(7)
    assert run.wait() == 0
    assert run.events == ["pause", "resume"]
    assert not trainer.logged("signal")
    report = jobwarden.json("report", "last")
    job = report["job"]
    assert (job["name"], job["state"], job["exit_code"]) == ("late", "unknown", None)
    assert report["usage"]["gpu_hours"] > 0


@pytest.mark.parametrize(
    ("victim", "sent"),
    [
        ("keeper", signal.SIGKILL),
        *(
            ("supervisor", number)
            for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        ),
    ],
)
def test_its_end_thaws_the_job(jobwarden, gpu, trainer, tree, victim, sent):
    gpu.set(95)
    run = attach(jobwarden, tree[0])
    for pid in tree:
        await_frozen(pid)
    os.kill(run.process.pid if victim == "supervisor" else run.helper("keeper"), sent)
    run.wait()
    for pid in tree:
        await_running(pid)
    assert not trainer.logged("signal")


def test_it_measures_the_first_process_too_and_not_the_time_before(jobwarden):
    spinner = jobwarden.launch(python("while True: pass"))
    run = attach(jobwarden, spinner.process.pid)
    wait_for(
        lambda: (
            (jobwarden.json("watch") or [{"job": {"duration_s": 0}}])[0]["job"]["duration_s"] > 1.5
        )
    )
    run.process.terminate()
    assert run.wait() == 143
    assert 0.1 < run.report["metrics"]["job_cpu_cores"]["mean"] < 1.05
    assert run.report["metrics"]["job_memory"]["mean"] > 0.001
    assert "jobwarden let go of the job before its end" in run.report["warnings"]
    assert process_state(spinner.process.pid)


def test_it_can_be_paused_but_not_stopped_and_leaves_a_stopped_process_so(jobwarden, tree):
    os.kill(tree[1], signal.SIGSTOP)
    await_frozen(tree[1])
    attach(jobwarden, tree[0])
    await_doing(jobwarden, "running")
    assert "is frozen" in steer(jobwarden, "pause", "last")
    await_frozen(tree[0])
    for command in ("save", "stop"):
        assert "nothing but freeze" in steer(jobwarden, command, "last", code=1)
    steer(jobwarden, "resume", "last")
    await_running(tree[0])
    assert process_state(tree[1]) == "T"
    os.kill(tree[1], signal.SIGCONT)


def test_an_unreadable_gpu_leaves_the_job_alone(jobwarden, gpu, tree):
    gpu.set(status=15)
    run = attach(jobwarden, tree[0])
    assert run.wait() == 3
    assert "the job is left as it is" in run.stderr
    await_running(tree[0])


def test_what_it_must_not_freeze_is_refused(jobwarden, trainer):
    one_line_error(jobwarden.call("attach", os.getpid()), "would freeze itself")
    one_line_error(jobwarden.call("attach", "python"), "the id of a process")
    one_line_error(jobwarden.call("attach", 2**22 + 1), "there is no process")
    run = jobwarden.start()
    for pid in (trainer.await_start()["pid"], run.process.pid):
        one_line_error(jobwarden.call("attach", pid), "has a guard already")


@pytest.mark.parametrize(("first", "second"), [(0, 0), (0, 1), (1, 0)])
def test_a_process_gets_one_guard(jobwarden, tree, first, second):
    attach(jobwarden, tree[first])
    await_doing(jobwarden, "running")
    run = attach(jobwarden, tree[second])
    assert run.wait() != 0
    assert "has a guard already" in run.stderr


@pytest.mark.parametrize(("start", "warns"), [("", True), ("nohup", False)])
def test_it_says_when_the_jobs_shell_has_to_stay(jobwarden, trainer, start, warns):
    shell = jobwarden.launch(["bash", "-c", f'set -m; {start} "$@" & wait', "bash", *TRAINER])
    run = attach(jobwarden, trainer.await_start()["pid"])
    await_doing(jobwarden, "running")
    trainer.finish()
    assert run.wait() == 0
    assert (f"keep the job's shell (process {shell.process.pid})" in run.stderr) == warns
