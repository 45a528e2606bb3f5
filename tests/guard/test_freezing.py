"""--on-hot freeze and auto: programs that cannot checkpoint lose nothing."""

import os
import signal
import sys

import pytest
from harness import (
    TRAINER,
    await_frozen,
    await_gone,
    await_running,
    process_state,
)

NO_HANDLER = [*TRAINER, "--on-signal", "die"]


@pytest.mark.parametrize(
    ("options", "command", "env"),
    [
        (["--on-hot", "freeze"], TRAINER, {}),
        ([], NO_HANDLER, {}),
        (["--checkpoint-dir", "saves"], NO_HANDLER, {}),
        ([], TRAINER, {"SLURM_JOB_NUM_NODES": "2"}),
    ],
    ids=["asked for", "no handler", "no handler despite an option", "several nodes"],
)
def test_every_process_is_frozen_and_continued(jobwarden, gpu, trainer, options, command, env):
    run = jobwarden.start(*options, command=[*command, "--forks", "1"], env=env)
    pids = [trainer.await_start()["pid"], trainer.await_event("worker")["pid"]]
    gpu.set(95)
    for pid in pids:
        await_frozen(pid)
    gpu.set(60)
    for pid in pids:
        await_running(pid)
    trainer.finish()
    assert (run.wait(), run.events) == (0, ["pause", "resume"])
    assert (len(trainer.logged("start")), trainer.logged("signal")) == (1, [])


def test_a_job_is_frozen_while_its_main_program_outlives_the_one_that_saved(
    jobwarden, gpu, trainer
):
    launcher = jobwarden.folder / "torchrun"
    launcher.write_text(
        "import subprocess, sys, time\nsubprocess.run(sys.argv[1:])\ntime.sleep(99)"
    )
    command = [sys.executable, launcher, *TRAINER, "--on-signal=exit", "--save-as=last.pt"]
    run = jobwarden.start("--checkpoint-grace-seconds", 0.5, command=command)
    parent = trainer.await_start()["parent"]
    gpu.set(95)
    run.await_message("freezing the job instead")
    assert process_state(parent) is not None


def test_a_frozen_job_that_somebody_continues_is_frozen_again(jobwarden, gpu, trainer):
    jobwarden.start(command=[*NO_HANDLER, "--forks", "1"])
    pids = [trainer.await_start()["pid"], trainer.await_event("worker")["pid"]]
    gpu.set(95)
    for pid in pids * 2:
        await_frozen(pid)
        os.kill(pid, signal.SIGCONT)
    for pid in pids:
        await_frozen(pid)


def test_a_frozen_job_is_woken_to_save_when_it_turns_critical(jobwarden, gpu, trainer):
    run = jobwarden.start("--on-hot", "freeze", "--critical-threshold-c", 99)
    start = trainer.await_start()
    gpu.set(95)
    await_frozen(start["pid"])
    gpu.set(99)
    assert run.wait() == 2
    assert len(trainer.logged("signal")) == 1


def test_a_job_that_cannot_save_waits_frozen_for_its_sensor(jobwarden, gpu, trainer):
    run = jobwarden.start("--telemetry-timeout-seconds", 1, command=NO_HANDLER)
    start = trainer.await_start()
    gpu.set(status=15)
    await_frozen(start["pid"])
    gpu.set(status=0)
    await_running(start["pid"])
    trainer.finish()
    assert (run.wait(), run.events) == (0, ["telemetry_lost", "resume"])


def test_restart_waits_for_a_handler_instead_of_killing_with_the_signal(jobwarden, gpu, trainer):
    run = jobwarden.start("--on-hot", "restart", command=[*TRAINER, "--handler-after", "loaded"])
    pid = trainer.await_event("loading")["pid"]
    gpu.set(95)
    run.await_message("waiting for the job to catch SIGUSR1")
    assert process_state(pid) is not None
    (jobwarden.folder / "loaded").touch()
    await_gone(pid)
    assert len(trainer.logged("signal")) == 1
    run.await_message("checkpoint acknowledged")
