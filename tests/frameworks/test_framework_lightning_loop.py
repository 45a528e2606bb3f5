"""A Lightning training that is paused ends as an uninterrupted one does.

These run in one process, and play the supervisor through the signal and the sentinel.
"""

import argparse
import errno
import os
import random
import shutil
import signal
from pathlib import Path

import pytest
from framework_support import require

require("torch", "lightning", "omegaconf", "torchdata")

import lightning  # noqa: E402
import omegaconf  # noqa: E402
import torch  # noqa: E402
from jobwarden import _lightning_data  # noqa: E402
from jobwarden.checkpoint import _supervisor  # noqa: E402
from jobwarden.lightning import CheckpointCallback  # noqa: E402
from lightning.pytorch import callbacks  # noqa: E402
from lightning.pytorch.loggers import CSVLogger, Logger  # noqa: E402
from lightning.pytorch.plugins.io import AsyncCheckpointIO  # noqa: E402
from scripts.lightning_model import Model, Noisy, files_in, make_trainer, outcome  # noqa: E402
from torch.utils.data import DataLoader, IterableDataset, random_split  # noqa: E402
from torchdata.stateful_dataloader import StatefulDataLoader  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")


class Killed(BaseException):
    pass


class Job:
    """Runs `script(job)`. At the chosen moments it asks for a save, then kills and relaunches."""

    def __init__(self, folder, monkeypatch, pause_at=(), resume=None, env=None, name="run"):
        self.folder, self.resume, self._monkeypatch = folder, resume, monkeypatch
        self._pause_at = set(pause_at)
        self._sentinel = folder / "checkpoints/acknowledged"
        self._env = {
            "JOBWARDEN_CONTROL": f"nobody-listens-{name}",
            "JOBWARDEN_SENTINEL": str(self._sentinel),
            **(env or {}),
        }
        self.moments, self.samples, self.answers = 0, [], []

    def watch(self, hook, batch=None):
        if batch is not None:
            self.samples.append(batch.tolist())
        self.moments += 1
        if self._pause_at & {self.moments, hook}:
            signal.raise_signal(signal.SIGUSR1)

    def launch(self, script):
        acknowledge = _supervisor.SupervisorLink.acknowledge

        def kill_if_answered(link):
            acknowledge(link)
            if self._sentinel.exists():
                self.answers.append(self._sentinel.read_text())
                self._sentinel.unlink()
                raise Killed

        self.folder.mkdir(exist_ok=True)
        with self._monkeypatch.context() as patch:
            patch.chdir(self.folder)
            patch.setattr(_supervisor.SupervisorLink, "acknowledge", kill_if_answered)
            patch.setattr(os, "environ", {**os.environ, **self._env})
            os.environ["JOBWARDEN_ATTEMPT"] = str(len(self.answers))
            _supervisor._trainings_here.clear()
            lightning.seed_everything(0, verbose=False)
            return script(self)

    def run(self, script):
        while True:
            try:
                result = self.launch(script)
            except Killed:
                continue
            files = files_in(self.folder / "lightning_logs")
            return {"result": result, "samples": self.samples, "files": files}


@pytest.fixture
def job(tmp_path, monkeypatch):
    before = signal.getsignal(signal.SIGUSR1)
    yield lambda folder, **options: Job(tmp_path / folder, monkeypatch, **options)
    # A job that is "killed" leaves it ignored, and later tests' processes would inherit that.
    signal.signal(signal.SIGUSR1, before)


def shuffled(size=8, **options):
    return DataLoader(Noisy(size), batch_size=2, shuffle=True, **options)


def training(data=shuffled, validation=shuffled, model=Model, more=tuple, saves=None, **options):
    def script(job):
        checkpoints = CheckpointCallback(**(saves or {}))
        made = {name: it() if callable(it) else it for name, it in options.items()}
        trainer = make_trainer(checkpoints, *more(), **made)
        loaders = (data(), validation and validation(4))
        trainer.fit(model(job.watch), *loaders, ckpt_path=checkpoints.resolve(job.resume))
        return outcome(trainer)

    return script


def assert_pauses_change_nothing(job, script, seed, pauses=4):
    whole = job("whole")
    expected = whole.run(script)
    paused = job("paused", pause_at=random.Random(seed).sample(range(1, whole.moments), pauses))
    assert paused.run(script) == expected
    assert paused.answers
    return paused.answers


class Stream(IterableDataset):
    """Shuffles as it goes, with the generator that dropout uses too."""

    def __iter__(self):
        left = list(range(10))
        while left:
            yield Noisy()[left.pop(torch.randint(len(left), ()))]


class Bookmarked:
    """A loader with a state and no length."""

    def __init__(self):
        self.place = 0

    def __iter__(self):
        while self.place < 5:
            self.place += 1
            yield Noisy()[self.place][None]
        self.place = 0

    def state_dict(self):
        return {"place": self.place}

    def load_state_dict(self, state):
        self.place = state["place"]


class OddHyperparameters(Model):
    def __init__(self, watch):
        super().__init__(watch)
        nested = argparse.Namespace(inner=argparse.Namespace(size=1))
        config = omegaconf.OmegaConf.create({"a": {"b": 1}})
        self.save_hyperparameters({"path": Path("x"), "nested": nested, "c": config}, logger=False)


class Manual(Model):
    def __init__(self, watch):
        super().__init__(watch)
        self.automatic_optimization = False

    def training_step(self, batch, index):
        self.manual_backward(super().training_step(batch))
        for number, optimizer in enumerate(self.optimizers(), start=1):
            if (index + 1) % number == 0:
                optimizer.step()
                optimizer.zero_grad()

    def configure_optimizers(self):
        return [torch.optim.Adam(self.layers[at].parameters()) for at in (0, 3)]


class ChangesCourse(Model):
    def on_train_epoch_start(self):
        super().on_train_epoch_start()
        self.trainer.optimizers[0].param_groups[0]["lr"] *= 0.7
        if self.current_epoch == 0:
            self.layers[0].requires_grad_(False)
            self.layers[2].eval()


class TwoLoaders(Model):
    def training_step(self, batches):
        return super().training_step(torch.cat(batches))


def stops_early():
    return [callbacks.EarlyStopping("score", patience=2, min_delta=10)]


EXACT = {
    "in order": training(lambda: DataLoader(Noisy()), validation=None, limit_val_batches=0),
    "workers": training(lambda: shuffled(num_workers=2)),
    "own generator": training(lambda: shuffled(generator=torch.Generator().manual_seed(1))),
    "stream": training(lambda: DataLoader(Stream(), batch_size=2)),
    "stream with a worker": training(lambda: DataLoader(Stream(), batch_size=2, num_workers=1)),
    "state and no length": training(Bookmarked),
    "torchdata": training(lambda: StatefulDataLoader(Noisy(), batch_size=2, shuffle=True)),
    "two loaders": training(lambda: [shuffled(10), shuffled(4)], model=TwoLoaders),
    "hyperparameters": training(model=OddHyperparameters),
    "validation within epochs": training(val_check_interval=2),
    "validation across epochs": training(val_check_interval=3, check_val_every_n_epoch=None),
    "validation in some epochs": training(check_val_every_n_epoch=2, max_epochs=4),
    "accumulation": training(lambda: shuffled(10), accumulate_grad_batches=2),
    "epochs of one step": training(accumulate_grad_batches=4),
    "max_steps": training(max_steps=10, max_epochs=-1),
    "limited batches": training(limit_train_batches=3),
    "manual optimization": training(model=Manual),
    "changes by epoch": training(model=ChangesCourse),
    "early stopping": training(more=stops_early, max_epochs=9),
    "weight averaging": training(more=lambda: [callbacks.EMAWeightAveraging(decay=0.5)]),
    "asynchronous": training(plugins=lambda: [AsyncCheckpointIO()]),
    "fixed version": training(logger=lambda: CSVLogger(".", version="fixed")),
    "progress bar": training(enable_progress_bar=True),
}


@pytest.mark.parametrize("case", EXACT)
def test_pauses_at_random_moments_change_nothing(job, case):
    seed = case + os.environ.get("TEST_SEED", "")
    assert set(assert_pauses_change_nothing(job, EXACT[case], seed)) == {""}


@pytest.mark.parametrize(
    "script",
    [training(), EXACT["state and no length"], EXACT["early stopping"]],
    ids=["shuffled", "state and no length", "early stopping"],
)
def test_a_pause_after_every_step_and_at_the_end_changes_nothing(job, script):
    expected = job("whole").run(script)
    paused = job("paused", pause_at=["step"])
    assert paused.run(script) == expected
    assert len(paused.answers) >= expected["result"]["step"] - 2


class Remembers(Model):
    def on_train_batch_end(self, *_):
        self.last_step = self.global_step


class OwnRandomness(Noisy):
    def __init__(self):
        super().__init__()
        self.generator = random.Random(0)

    def __getitem__(self, index):
        return super().__getitem__(index) * self.generator.random()


class Remote(Logger):
    name, version = "remote", 1

    def log_metrics(self, *_, **__):
        pass

    log_hyperparams = log_metrics


def unseeded_split():
    torch.manual_seed(2**60)
    return DataLoader(random_split(Noisy(), [4, 4])[0])


INEXACT = {
    "Remembers.last_step changes": training(model=Remembers),
    "OwnRandomness.generator changes": training(lambda: DataLoader(OwnRandomness())),
    "made anew": training(reload_dataloaders_every_n_epochs=1),
    "Remote would begin a new log": training(logger=Remote),
    "sets no seed": training(unseeded_split),
    "workers' random state": training(lambda: StatefulDataLoader(Noisy(), num_workers=1)),
    "ModelPruning": training(more=lambda: [callbacks.ModelPruning("l1_unstructured")]),
}


@pytest.mark.parametrize("reason", INEXACT)
def test_what_cannot_be_restored_is_declared(job, reason):
    paused = job("paused", pause_at=[5])
    with pytest.raises(Killed):
        paused.launch(INEXACT[reason])
    assert reason in paused.answers[0]


def test_a_long_epoch_is_not_read_again(job, monkeypatch):
    monkeypatch.setattr(_lightning_data, "_LONGEST_REREADING_S", 0)
    (answer,) = assert_pauses_change_nothing(job, training(), seed=0, pauses=1)
    assert "long epoch" in answer


def test_persistent_workers_keep_their_order_but_are_declared(job):
    def loader(size=8):
        rows = torch.arange(size * 4.0).view(size, 4)
        return DataLoader(rows, 2, shuffle=True, num_workers=1, persistent_workers=True)

    answers = assert_pauses_change_nothing(job, training(loader, loader), seed=1, pauses=3)
    assert "persistent workers" in answers[0]


@pytest.mark.parametrize("shares_callback", [True, False])
def test_each_fold_is_a_training_of_its_own(job, shares_callback):
    def folds(job):
        shared, results = CheckpointCallback(), []
        for fold in range(3):
            checkpoints = shared if shares_callback else CheckpointCallback()
            trainer = make_trainer(checkpoints, max_epochs=2)
            loaders = shuffled(4 + 2 * fold), shuffled(2)
            trainer.fit(Model(job.watch), *loaders, ckpt_path=checkpoints.resolve(None))
            results.append(outcome(trainer))
        return results

    assert "other trainings" in assert_pauses_change_nothing(job, folds, seed=2)[-1]


def test_a_second_fit_of_one_trainer_is_a_training_of_its_own(job):
    def stages(job):
        checkpoints, model = CheckpointCallback(), Model(job.watch)
        trainer = make_trainer(checkpoints, max_epochs=1)
        trainer.fit(model, shuffled(), shuffled(2), ckpt_path=checkpoints.resolve(None))
        trainer.fit_loop.max_epochs = 3
        trainer.fit(model, shuffled(6), shuffled(2), ckpt_path=checkpoints.resolve(None))
        return outcome(trainer)

    assert "other trainings" in assert_pauses_change_nothing(job, stages, seed=4)[-1]


def test_a_launch_in_another_directory_goes_on_in_the_first_one(job):
    def in_a_dated_folder(job):
        dated = job.folder / f"launch{len(job.answers)}" if job.answers else job.folder
        dated.mkdir(exist_ok=True)
        os.chdir(dated)
        return training(logger=lambda: CSVLogger("."))(job)

    assert set(assert_pauses_change_nothing(job, in_a_dated_folder, seed=3)) == {""}


def test_a_crash_after_an_unasked_save_leaves_the_same_files(job):
    class Crash(lightning.Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.global_step == 10:
                raise Killed

    expected = job("whole").run(training())
    with pytest.raises(Killed):
        job("crashed").launch(training(more=lambda: [Crash()], saves={"every_steps": 7}))
    resumed = job("crashed", name="second", resume="auto").run(training())
    assert resumed == {**expected, "samples": expected["samples"][7:]}


def test_a_finished_training_can_be_made_longer(job):
    expected = job("whole").run(training(max_epochs=4))
    first = job("parts", name="first")
    first.run(training(max_epochs=2))
    second = job("parts", name="second", resume="auto")
    second.samples = first.samples
    assert second.run(training(max_epochs=4)) == expected


def test_a_run_that_branches_off_leaves_the_earlier_logs_alone(job, tmp_path):
    first = job("both", name="first")
    expected = first.run(training(saves={"every_steps": 5, "keep": 9}))
    (fifth,) = tmp_path.glob("both/checkpoints/step-00000005-*")
    branch = job("both", name="branch", resume=fifth).run(training())
    assert branch["samples"] == expected["samples"][5:]
    assert branch["result"]["weights"] == expected["result"]["weights"]
    assert expected["files"].items() < branch["files"].items()


def test_the_copy_of_a_project_does_not_write_into_the_original(job, tmp_path):
    expected = job("original", name="first").run(training(max_epochs=1))["files"]
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    assert len(job("copy", name="second", resume="auto").run(training())["samples"]) == 8
    assert files_in(tmp_path / "original/lightning_logs") == expected


def test_a_checkpoint_without_a_position_still_loads(job, tmp_path, caplog):
    class AsItWasWritten(lightning.Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.global_step == 6:
                trainer.save_checkpoint(tmp_path / "old/checkpoints/step-00000006-a/lightning.ckpt")

    job("whole").run(training(model=OddHyperparameters, more=lambda: [AsItWasWritten()]))
    resumed = job("old", resume="auto", pause_at=[1])
    assert resumed.run(training(model=OddHyperparameters))["result"]["step"] == 12
    assert len(resumed.samples) == 6
    assert "samples may repeat" in caplog.text
    assert "no position in the data" in resumed.answers[0]


def test_a_file_from_elsewhere_is_not_unpickled_without_limits(job, tmp_path):
    script = training(model=OddHyperparameters)
    job("whole").run(script)
    (foreign,) = tmp_path.glob("whole/lightning_logs/*/checkpoints/last.ckpt")
    with pytest.raises(Exception, match="Weights only load failed"):
        job("other", resume=foreign).run(script)


@pytest.mark.parametrize(("own", "steps_left"), [(True, 5), (False, 8)])
def test_a_requeued_job_takes_its_own_later_hpc_checkpoint(job, tmp_path, own, steps_left):
    class Requeue(lightning.Callback):
        def on_train_batch_end(self, trainer, *_):
            if trainer.global_step == 7:
                trainer.save_checkpoint(tmp_path / "job/hpc_ckpt_1.ckpt")
                raise Killed

    requeued = training(more=lambda: [Requeue()], saves={"every_steps": 4})
    slurm = {"SLURM_JOB_ID": "71"}
    with pytest.raises(Killed):
        job("job", name="first", env=slurm).launch(requeued)
    if not own:
        with pytest.raises(Killed):
            job("other", name="other", env={"SLURM_JOB_ID": "72"}).launch(requeued)
    again = job("job", name="again", resume="auto", env={**slurm, "SLURM_RESTART_COUNT": "1"})
    assert again.run(training())["result"]["step"] == 12
    assert len(again.samples) == steps_left


def test_a_full_disk_fails_the_save_and_not_the_training(job, monkeypatch, caplog, tmp_path):
    expected = job("whole").run(training())
    save = torch.save

    def save_unless_ours(value, target):
        if isinstance(target, Path):
            raise OSError(errno.ENOSPC, "No space left on device")
        save(value, target)

    monkeypatch.setattr(torch, "save", save_unless_ours)
    full = job("full", pause_at=[5])
    assert full.run(training()) == expected
    assert full.answers == []
    assert caplog.text.count("could not be saved") == 2  # The one asked for, and the last.
    assert list(tmp_path.glob("full/checkpoints/*step-*")) == []
