"""--notify."""

import json
import os
import signal
import time

import pytest
from harness import TRAINER, await_gone, await_running, wait_for
from steering import QUICK_RULES, QUICK_SAMPLES, configure, python

KEEP = """cat >"draft$$"
echo "$JOBWARDEN_EVENT $JOBWARDEN_MESSAGE" >>words
mv "draft$$" "told-$(date +%s%N)"
"""


@pytest.fixture
def told(tmp_path):
    return lambda: [json.loads(path.read_text()) for path in sorted(tmp_path.glob("told-*"))]


@pytest.mark.parametrize(("code", "event"), [(0, "end"), (3, "failure")])
def test_the_end_is_told_with_the_reports_job(jobwarden, told, tmp_path, code, event):
    name = "$(touch hacked); `touch hacked`"
    run = jobwarden.start("--notify", KEEP, "--name", name, command=["sh", "-c", f"exit {code}"])
    assert run.wait() == code
    [message] = told()
    assert (message["event"], message["job"]) == (event, run.report["job"])
    assert name in message["text"]
    assert (tmp_path / "words").read_text() == f"{event} {message['text']}\n"
    assert not (tmp_path / "hacked").exists()


def test_retries_are_told_with_their_cause_and_repeats_are_held_back(jobwarden, told):
    code = """
import os
from jobwarden.checkpoint import Checkpointer
with Checkpointer(lambda folder: (folder / 'state').touch()) as checkpoints:
    checkpoints.resolve()
    attempt = int(os.environ["JOBWARDEN_ATTEMPT"])
    checkpoints.save(attempt + 1)
    if attempt < 2:
        raise KeyError("token s3cret")
"""
    run = jobwarden.start("--notify", KEEP, "--retries", "2", command=python(code))
    assert run.wait() == 0
    retry, end = told()
    assert (retry["event"], retry["job"]["retries"], end["job"]["retries"]) == ("retry", 1, 2)
    assert "because it raised KeyError" in retry["text"]
    assert "s3cret" not in retry["text"]


def test_a_long_pause_is_told_while_it_lasts(jobwarden, gpu, trainer, told):
    run = jobwarden.start("--notify", KEEP, "--notify-pause-seconds", "0.3")
    trainer.await_start()
    gpu.set(95)
    [message] = wait_for(told)
    assert message["event"] == "long_pause"
    assert "has been cooling for 0.30 s: GPU 0 is at 95 °C" in message["text"]
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert [message["event"] for message in told()] == ["long_pause", "end"]


def test_each_finding_is_told_once_while_the_job_runs(jobwarden, gpu, trainer, told):
    configure(
        jobwarden,
        QUICK_RULES
        + "[rule.stall]\nabove_s = 1\n[rule.low_gpu_use]\nenabled = false\n"
        + "[rule.data_loader_starved]\nenabled = false\n",
    )
    gpu.set(utilization=90)
    gpu.add(utilization=0)
    run = jobwarden.start("--notify", KEEP, "--gpus", "0,1", *QUICK_SAMPLES)
    [message] = wait_for(told, timeout=90)
    assert (message["event"], message["finding"]["rule"]) == ("finding", "idle_gpu")
    assert message["job"]["state"] == "running"
    gpu.set(utilization=0)
    wait_for(lambda: len(told()) > 1, timeout=90)
    trainer.finish()
    assert run.wait() == 0
    assert [message.get("finding", {}).get("rule") for message in told()] == [
        "idle_gpu",
        "stall",
        None,
    ]


def test_a_failing_command_changes_nothing(jobwarden):
    run = jobwarden.start("--notify", "echo no route; exit 9", command=["true"])
    assert run.wait() == 0
    assert "the --notify command failed: exit 9: no route" in run.stderr
    assert run.stdout == ""


def test_a_command_that_hangs_holds_up_neither_the_guard_nor_the_end(
    jobwarden, gpu, trainer, tmp_path
):
    run = jobwarden.start(
        "--notify",
        "echo $$ >>hung; exec sleep 50",
        "--notify-pause-seconds",
        "0.01",
        command=TRAINER,
    )
    first = trainer.await_start()
    gpu.set(95)
    await_gone(first["pid"])
    hung = tmp_path / "hung"
    wait_for(hung.exists)
    gpu.set(60)
    await_running(trainer.await_start(2)["pid"])
    began = time.monotonic()
    trainer.finish(4)
    assert run.wait() == 4
    assert time.monotonic() - began >= 10
    assert "still running" in run.stderr
    for pid in hung.read_text().split():
        os.kill(int(pid), signal.SIGKILL)
