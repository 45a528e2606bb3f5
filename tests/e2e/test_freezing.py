"""--on-hot freeze and auto: programs that cannot checkpoint lose nothing."""

import sys
from pathlib import Path

import pytest
from harness import (
    PROGRAM,
    TRAINER,
    TRAINER_LINE,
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


def test_jobs_that_do_not_answer_in_the_default_grace_time_are_frozen(jobwarden, gpu, trainer):
    """Slow by design, so all at once: naming a shorter time would say that the job checkpoints."""
    folder = jobwarden.folder
    slow = f"{TRAINER_LINE} --save-after saved"
    code = "import subprocess, sys; subprocess.run(sys.argv[1:]); sys.stdin.read()"
    main_with_helper = f"{sys.executable} -c '{code}'"
    scripts = {
        "other-use": f'exec {TRAINER_LINE} --on-signal nothing "$@"',
        "late": f'{slow} --on-signal acknowledge-and-exit "$@" && touch ../published',
        "silent": f'exec {slow} --on-signal exit --save-as last.pt "$@"',
        "helper": f"sleep 1000 | {main_with_helper} {TRAINER_LINE} --on-signal exit",
    }
    runs = {}
    for name, script in scripts.items():
        (folder / name).mkdir()
        argv = [PROGRAM, "run", "--poll-interval-seconds", 0.1, "--", "sh", "-c", script]
        runs[name] = jobwarden.launch(["env", "-C", name, *argv])
    trainer.await_start(4)
    gpu.set(95)
    for run in runs.values():
        run.await_message("freezing the job instead", timeout=60)
    gpu.set(60)
    for run in runs.values():
        run.await_message("resuming")

    # Two were frozen in the middle of saving. Their exit after that is not the job's end.
    (folder / "saved").touch()
    restarted = [trainer.await_start(count)["env"]["JOBWARDEN_SENTINEL"] for count in (5, 6)]
    assert sorted(Path(path).parts[-3] for path in restarted) == ["late", "silent"]
    assert len(trainer.logged("start")) == 6
    assert not (folder / "published").exists()
    assert [run.process.poll() for run in runs.values()] == [None] * 4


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
