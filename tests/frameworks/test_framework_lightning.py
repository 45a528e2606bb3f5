"""The Lightning callback under the supervisor."""

import os
import shutil
import signal

import pytest
from framework_support import SCRIPTS, Isolated, require
from harness import wait_for
from steering import steer, watched
from trainers.pausing import EXAMPLES, PATIENCE_S, Training, python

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
    jobwarden.install("scontrol", f'test "$1" = show || echo "$@" >> "{calls}"')
    return calls


def traces(*runs):
    """Each rank's samples, and what it ended with."""
    entries = [it for event in ("batch", "end") for run in runs for it in run.logged(event)]
    in_order = sorted(entries, key=lambda entry: entry["rank"])
    return [{**entry, "pid": None, "attempt": None} for entry in in_order]


def uninterrupted(jobwarden, gpu, command):
    training = Training(jobwarden, gpu, command)
    training.finish()
    for made in ("checkpoints", "lightning_logs"):
        shutil.rmtree(jobwarden.folder / made)
    return traces(training)


def test_pauses_and_signals_change_nothing_and_do_not_requeue(jobwarden, gpu, scontrol_calls):
    command = python(SCRIPT, "--workers", "fork", "--no-resume-option")
    expected = uninterrupted(jobwarden, gpu, command)
    first = Training(jobwarden, gpu, command, hold_at=[4, 6], env=SLURM)
    first.pause()
    os.killpg(os.getpgid(first.await_event("holding", 2)["pid"]), signal.SIGTERM)
    assert first.run.wait(PATIENCE_S) in (-signal.SIGTERM, 128 + signal.SIGTERM)
    assert first.logged("end") == []
    second = Training(jobwarden, gpu, command, "--resume", hold_at=["test"], env=SLURM)
    second.heat()  # Testing has nothing to save.
    second.run.await_message("freezing")
    (jobwarden.folder / "release").touch()
    gpu.set(60)
    second.finish()
    assert first.steps("start") + second.steps("start") == [0, 4, 6]
    assert traces(first, second) == expected
    assert "SLURM auto-requeueing enabled" in first.run.stderr
    assert scontrol_calls.read_text() == ""


def test_two_ranks_outlive_a_full_disk_and_resume_together(jobwarden, gpu):
    command, isolated = python(SCRIPT, "--devices", "2"), Isolated(jobwarden)
    expected = uninterrupted(isolated, gpu, command)
    first = Training(isolated, gpu, command, hold_at=[6])
    # To one rank only, which has to take the other along.
    first.await_event("holding", 2)
    os.kill(first.await_event("holding")["pid"], signal.SIGTERM)
    (jobwarden.folder / "release").touch()
    assert first.run.wait(PATIENCE_S) == 128 + signal.SIGTERM
    (jobwarden.folder / "release").unlink()
    env = {"TEST_DISK_FILLS_IN_ATTEMPT": "0"}
    second = Training(isolated, gpu, command, "--resume", hold_at=[9], env=env)
    second.heat(ranks=2)
    second.run.await_message("freezing")
    gpu.set(60)
    second.finish()
    assert "No space left" in second.run.stderr
    assert "all take rank 0's" in second.run.stderr
    assert second.steps("start") == [6, 6]
    assert traces(first, second) == expected


def test_the_schedulers_own_signal_saves_and_still_requeues(
    jobwarden, gpu, tmp_path, scontrol_calls
):
    training = Training(jobwarden, gpu, python(SCRIPT), hold_at=[3], env=SLURM)
    training.await_event("holding")
    training.run.process.send_signal(signal.SIGUSR1)
    training.finish()
    assert scontrol_calls.read_text() == "requeue 71\n"
    assert list(tmp_path.glob("checkpoints/step-00000003-*/lightning.ckpt"))


def test_a_hangup_saves_before_it_ends_a_trainer_with_spawned_workers(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, python(SCRIPT, "--workers", "spawn"), hold_at=[2])
    os.kill(training.await_event("holding")["pid"], signal.SIGHUP)
    assert training.run.wait(PATIENCE_S) in (-signal.SIGHUP, 128 + signal.SIGHUP)
    assert list(tmp_path.glob("checkpoints/step-00000002-*/lightning.ckpt"))
    assert training.logged("end") == []


def test_the_example_runs(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, python(EXAMPLES / "train_lightning.py", "--steps", "5"))
    training.finish()
    assert list(tmp_path.glob("checkpoints/step-00000005-*/lightning.ckpt"))
    progress = training.run.report["progress"]
    assert (progress["steps"], progress["steps_done"]) == (5, 5)
    assert progress["loss"] > 0


def changed_example(folder, trainer_options):
    text = (EXAMPLES / "train_lightning.py").read_text()
    (folder / "train.py").write_text(text.replace("Trainer(", f"Trainer({trainer_options}, "))
    return folder / "train.py"


def test_a_pause_frees_the_example_under_ddp(jobwarden, tmp_path):
    script = changed_example(tmp_path, "devices=2, strategy='ddp'")
    jobwarden.start("--device", "cpu", command=python(script, "--steps", "1000000"))
    wait_for(lambda: any((job["step"] or 0) > 10 for job in watched(jobwarden)), timeout=PATIENCE_S)
    assert "its GPU memory is free" in steer(jobwarden, "pause", "last")


@pytest.mark.parametrize(("steps", "mean"), [(1, 1.5), (2, 4.5)])
def test_the_loss_is_the_mean_of_a_steps_batches(jobwarden, steps, mean):
    code = f"""
import lightning, torch
from jobwarden.lightning import CheckpointCallback
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(()))
    def training_step(self, batch):
        return 0 * self.weight + batch.sum()
    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters())
options = dict(max_steps={steps}, accumulate_grad_batches=4, logger=False)
trainer = lightning.Trainer(callbacks=[CheckpointCallback()], **options)
trainer.fit(Model(), torch.utils.data.DataLoader(range(6)))
"""
    run = jobwarden.start(command=python("-c", code))
    assert run.wait(PATIENCE_S) == 0
    assert run.report["progress"]["loss"] == mean
