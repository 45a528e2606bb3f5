"""Hydra, Accelerate, and Lightning without its callback."""

import pytest
from framework_support import SCRIPTS, Isolated, launches, require, torchrun
from trainers.pausing import Training, python

require("torch", "hydra", "accelerate", "lightning")

HYDRA = python(SCRIPTS / "hydra_trainer.py")
# Hydra's own dated folders change only with the second.
DATED = "outputs/${oc.env:JOBWARDEN_ATTEMPT}"


def test_hydra_is_relaunched_as_typed(jobwarden, gpu):
    command = [*HYDRA, "rate=5", f"hydra.run.dir={DATED}"]
    training = Training(jobwarden, gpu, command, hold_at=["5.1", "5.2"])
    training.pause(2)
    training.finish()
    assert training.steps("start") == launches(training, ["5.0", "5.1", "5.2"])
    assert training.steps("end") == ["5.1 5.2 5.3"]
    assert training.run.report["warnings"] == []


def test_a_sweep_of_hydras_does_not_start_again(jobwarden, gpu):
    command = [*HYDRA, "--multirun", "rate=1,2", f"hydra.sweep.dir={DATED}"]
    training = Training(jobwarden, gpu, command, "--on-hot", "restart", hold_at=["2.2"])
    training.pause()
    training.finish()
    assert training.steps("start") == ["1.0", "2.0", "1.3", "2.2"]
    assert training.steps("end")[-2:] == ["1.1 1.2 1.3", "2.1 2.2 2.3"]


@pytest.mark.parametrize("all_ranks_write", [False, True])
def test_accelerate_is_relaunched_only_with_every_ranks_random_state(
    jobwarden, gpu, all_ranks_write
):
    command = torchrun(SCRIPTS / "accelerate_trainer.py", *["--all"] * all_ranks_write)
    training = Training(Isolated(jobwarden), gpu, command, hold_at=[1])
    if all_ranks_write:
        training.pause(ranks=2)
    else:
        training.pause_frozen("set all_ranks_write=True", ranks=2)
    training.finish()
    assert training.steps("start") == [0, 0] + [1, 1] * all_ranks_write


def test_lightning_alone_under_slurm_is_frozen_and_does_not_requeue(jobwarden, gpu, tmp_path):
    jobwarden.install("scontrol", f'test "$1" = show || touch "{tmp_path}/requeued"')
    slurm = {"SLURM_JOB_ID": "71", "SLURM_JOB_NAME": "train", "SLURM_NTASKS": "1"}
    command = python(SCRIPTS / "unaided_lightning_trainer.py")
    training = Training(jobwarden, gpu, command, env=slurm)
    training.pause_frozen("requeue the job")
    (tmp_path / "release").touch()
    training.finish()
    assert "SLURM auto-requeueing enabled" in training.run.stderr
    assert not (tmp_path / "requeued").exists()
