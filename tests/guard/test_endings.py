"""A run that is requeued, told to end, or ends by itself loses nothing that it need not."""

import os
import signal
import sys

import pytest
from harness import TRAINER, TRAINER_LINE, await_frozen, await_gone, process_state, wait_for

REQUEUED = {"SLURM_RESTART_COUNT": "1"}


def test_a_requeued_step_that_takes_no_resume_option_runs_as_typed(jobwarden, gpu, trainer):
    run = jobwarden.start(command=[*TRAINER, "--strict"], env=REQUEUED)
    start = trainer.await_start()
    assert (start["argv"], start["env"]["JOBWARDEN_ATTEMPT"]) == (["--strict"], "0")
    gpu.set(95)
    run.await_message("refused the resume arguments; freezing")
    gpu.set(60)
    trainer.finish(2)
    assert (run.wait(), len(trainer.logged("start"))) == (2, 1)


@pytest.mark.parametrize(
    ("code", "env", "launches"), [(2, REQUEUED, 2), (1, REQUEUED, 1), (2, {}, 1)]
)
def test_only_a_usage_error_on_our_arguments_is_tried_again_and_once(
    jobwarden, code, env, launches
):
    run = jobwarden.start(command=["sh", "-c", f'echo "$@"; exit {code}'], env=env)
    assert (run.wait(), len(run.stdout.splitlines())) == (code, launches)


def test_a_trainer_is_not_robbed_of_the_arguments_that_another_step_refuses(
    jobwarden, trainer, tmp_path
):
    (tmp_path / "train.py").write_text('print("--resume-from-checkpoint")')
    script = f'set -e; {TRAINER_LINE} --strict "$@"; {sys.executable} train.py "$@"'
    run = jobwarden.start(command=["sh", "-c", script], env=REQUEUED)
    assert (run.wait(), trainer.logged("start")) == (2, [])


def test_a_trainers_own_exit_with_2_stands(jobwarden, gpu, trainer):
    run = jobwarden.start(env=REQUEUED)
    assert trainer.await_start()["argv"] == ["--resume-from-checkpoint", "auto"]
    gpu.await_reads()
    trainer.finish(2)
    assert (run.wait(), len(trainer.logged("start"))) == (2, 1)


def start_known_to_save(jobwarden, gpu, trainer, *options, words=()):
    """A job that has acknowledged once. Its saves end when the file `saved` is there."""
    (jobwarden.folder / "go").mkdir()
    command = [*TRAINER, "--save-after", "go", *words]
    run = jobwarden.start(*options, command=command, preexec_fn=default_signals)
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_gone(pid)
    gpu.set(60)
    (jobwarden.folder / "go").rmdir()
    return run, trainer.await_start(2)["pid"]


def default_signals():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_job_that_has_acknowledged_before_saves_first(jobwarden, gpu, trainer, number):
    run, pid = start_known_to_save(jobwarden, gpu, trainer)
    if number == signal.SIGHUP:
        os.kill(pid, number)
    for _ in range(2):
        run.process.send_signal(number)
        assert trainer.await_event("signal", 2)["pid"] == pid
    gpu.await_reads()
    assert process_state(pid) is not None
    (jobwarden.folder / "go").mkdir()
    assert (run.wait(), run.report["job"]["state"]) == (128 + number, "cancelled")
    assert run.stderr.count("checkpoint acknowledged") == len(trainer.logged("signal")) == 2


def test_its_own_handler_gets_the_signal_after_the_save(jobwarden, gpu, trainer):
    run, _ = start_known_to_save(jobwarden, gpu, trainer, words=["--ignore-term"])
    run.process.terminate()
    trainer.await_event("signal", 2)
    assert trainer.logged("term") == []
    (jobwarden.folder / "go").mkdir()
    trainer.await_event("term")


def test_a_save_that_takes_too_long_does_not_keep_the_job_from_ending(jobwarden, gpu, trainer):
    run, _ = start_known_to_save(jobwarden, gpu, trainer, "--checkpoint-grace-seconds", 1)
    run.process.terminate()
    assert run.wait() == 143
    assert "latest work unsaved" in run.report["warnings"][0]


@pytest.mark.parametrize("during_a_save", [False, True])
def test_ctrl_c_stays_immediate(jobwarden, gpu, trainer, during_a_save):
    run, _ = start_known_to_save(jobwarden, gpu, trainer, "--checkpoint-grace-seconds", 3600)
    if during_a_save:
        run.process.terminate()
        trainer.await_event("signal", 2)
    run.process.send_signal(signal.SIGINT)
    assert (run.wait(), len(trainer.logged("signal"))) == (130, 1 + during_a_save)


def test_a_job_that_is_not_known_to_save_gets_only_the_signal(jobwarden, trainer):
    run = jobwarden.start()
    trainer.await_start()
    run.process.terminate()
    assert (run.wait(), trainer.logged("signal")) == (143, [])


def test_a_scheduler_that_gets_to_the_job_first_has_still_cancelled_it(jobwarden, trainer):
    run = jobwarden.start()
    pid = trainer.await_start()["pid"]
    os.kill(pid, signal.SIGTERM)
    await_gone(pid)
    run.process.terminate()
    assert (run.wait(), run.report["job"]["state"]) == (143, "cancelled")


def test_what_a_finished_job_leaves_is_left_alone_and_named(jobwarden, trainer, tmp_path):
    upload = "until [ -e finish ]; do sleep 0.01; done; touch uploaded"
    run = jobwarden.start(command=["sh", "-c", f"({upload}) & echo $!"])
    assert (run.wait(), run.report["job"]["state"]) == (0, "completed")
    assert f"({run.stdout.strip()})" in run.report["warnings"][0]
    trainer.finish()
    wait_for((tmp_path / "uploaded").exists, "the upload")


def test_what_a_failed_job_leaves_is_ended(jobwarden):
    run = jobwarden.start(command=["sh", "-c", "trap '' TERM; setsid sleep 1000 & echo $!; exit 1"])
    assert run.wait() == 1
    assert process_state(int(run.stdout)) is None
    assert "they were ended" in run.report["warnings"][0]


@pytest.mark.parametrize("mode", ["auto", "freeze"])
def test_a_job_without_sensors_stays_frozen_up_to_the_cooling_limit(jobwarden, gpu, trainer, mode):
    limits = ("--telemetry-timeout-seconds", 1, "--max-cooling-seconds", 1)
    run = jobwarden.start("--on-hot", mode, *limits, command=[*TRAINER, "--on-signal", "die"])
    pid = trainer.await_start()["pid"]
    gpu.set(status=15)
    await_frozen(pid)
    assert (run.wait(), run.report["job"]["state"]) == (3, "telemetry_lost")
    assert "stays frozen until the sensors return" in run.stderr
