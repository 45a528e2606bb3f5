"""The Lightning callback."""

import signal

import pytest
from framework_support import SCRIPTS, Isolated, require
from trainers.pausing import EXAMPLES, Training, behind_bash, python

require("torch", "lightning")

SCRIPT = SCRIPTS / "lightning_trainer.py"
SLURM = {
    "SLURM_JOB_ID": "71",
    "SLURM_JOB_NAME": "train",
    "SLURM_NTASKS": "1",
    "SLURM_NODEID": "0",
    "SLURM_PROCID": "0",
    "SLURM_LOCALID": "0",
}


@pytest.fixture
def scontrol_calls(jobwarden, tmp_path):
    calls = tmp_path / "scontrol.calls"
    calls.touch()
    jobwarden.install("scontrol", f'echo "$@" >> "{calls}"')
    return calls


def test_resumes_at_the_saved_step_and_does_not_requeue(jobwarden, gpu, tmp_path, scontrol_calls):
    command = behind_bash(python(SCRIPT, "--workers", "fork"))
    # In the middle of an epoch, at the end of one (which waits a step), and at the very end.
    training = Training(jobwarden, gpu, command, hold_at=[3, 8, 12], env=SLURM)
    training.pause(3)
    training.finish()
    assert training.steps("start") == [0, 3, 9]  # With nothing left, training does not start.
    assert set(training.steps("end")) == {12}
    assert "SLURM auto-requeueing enabled" in training.run.stderr
    assert scontrol_calls.read_text() == ""
    assert (tmp_path / "after_training").read_text() == "next\n"


def test_without_the_socket_a_pause_does_not_requeue_either(jobwarden, gpu, scontrol_calls):
    command = ["env", "--unset=JOBWARDEN_CONTROL", *python(SCRIPT)]
    training = Training(jobwarden, gpu, command, hold_at=[3], env=SLURM)
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 3]
    assert scontrol_calls.read_text() == ""


def test_the_schedulers_own_signal_saves_and_still_requeues(
    jobwarden, gpu, tmp_path, scontrol_calls
):
    training = Training(jobwarden, gpu, python(SCRIPT), hold_at=[3], env=SLURM)
    training.await_event("holding")
    training.run.process.send_signal(signal.SIGUSR1)
    training.finish()
    assert scontrol_calls.read_text() == "requeue 71\n"
    assert list(tmp_path.glob("checkpoints/step-00000003-*/lightning.ckpt"))


def test_a_pause_while_testing_freezes_and_does_not_requeue(
    jobwarden, gpu, tmp_path, scontrol_calls
):
    training = Training(jobwarden, gpu, python(SCRIPT), hold_at=["test"], env=SLURM)
    training.heat()
    training.run.await_message("freezing it instead")
    (tmp_path / "release").touch()
    gpu.set(60)
    training.finish()
    assert training.steps("start") == [0]
    assert scontrol_calls.read_text() == ""


def test_resumes_with_spawned_workers(jobwarden, gpu):
    training = Training(jobwarden, gpu, python(SCRIPT, "--workers", "spawn"), hold_at=[6])
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 6]
    assert training.steps("end") == [12]


def test_two_ranks_that_lightning_starts_resume_together(jobwarden, gpu):
    training = Training(Isolated(jobwarden), gpu, python(SCRIPT, "--devices", "2"), hold_at=[6])
    training.pause(ranks=2)
    training.finish()
    assert training.steps("start") == [0, 0, 6, 6]
    assert training.steps("end") == [12, 12]


def test_the_example_runs(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, python(EXAMPLES / "train_lightning.py", "--steps", "5"))
    training.finish()
    assert list(tmp_path.glob("checkpoints/step-00000005-*/lightning.ckpt"))
