"""A folder of rolling checkpoints, which several runs may share."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from . import _durable, _job
from ._ranks import Ranks
from ._runs import Checkpoint
from ._training import Training

_NAME = re.compile(r"step-([0-9]+)-([0-9A-Za-z]+)(?:\.([0-9]+))?")


def require_positive(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise ValueError(f"{name} must be at least 1, not {value}")


def checkpoints_in(folder: Path) -> list[Checkpoint]:
    return [
        Checkpoint(match[2], int(match[1]), int(match[3] or 0), path)
        for path in folder.glob("step-*")
        if (match := _NAME.fullmatch(path.name)) and path.is_dir()
    ]


class CheckpointFolder:
    """Each checkpoint is a folder `step-<step>-<run>`, which has that name only once complete."""

    def __init__(self, path: str | os.PathLike[str] | None, keep: int) -> None:
        require_positive("keep", keep)
        self.path = Path(_job.checkpoint_folder() if path is None else path).resolve()
        self._keep = keep

    def begin_training(self) -> Training:
        return Training(self.path, checkpoints_in)

    def save(
        self, ranks: Ranks, training: Training, step: int, write: Callable[[Path], object]
    ) -> Path:
        """A collective call: the checkpoint appears when `write` has returned on every rank."""
        if step < 0:
            raise ValueError(f"step must not be negative, but is {step}")
        checkpoint = ranks.on_first(lambda: self._begin(training, step))
        unfinished = _durable.hidden_twin(checkpoint.path)
        try:
            ranks.on_each(lambda: write(unfinished))
            # On every rank, as a node can only flush what it wrote itself.
            ranks.on_each(lambda: _durable.sync_tree(unfinished))
        except BaseException:
            shutil.rmtree(unfinished, ignore_errors=True)
            raise
        ranks.on_first(lambda: self._finish(checkpoint))
        return checkpoint.path

    def _begin(self, training: Training, step: int) -> Checkpoint:
        training.record()
        run = training.id
        for leftover in self.path.glob(f".step-*-{run}.*"):
            shutil.rmtree(leftover, ignore_errors=True)
        # A rename cannot replace a folder, so a step that is saved again gets a new name.
        saved = checkpoints_in(self.path)
        repeats = [it.repeat for it in saved if (it.run, it.step) == (run, step)]
        repeat = max(repeats, default=-1) + 1
        path = self.path / (f"step-{step:08d}-{run}" + (f".{repeat}" if repeat else ""))
        _durable.hidden_twin(path).mkdir(parents=True)
        return Checkpoint(run, step, repeat, path)

    def _finish(self, checkpoint: Checkpoint) -> None:
        unfinished = _durable.hidden_twin(checkpoint.path)
        if not any(unfinished.iterdir()):
            unfinished.rmdir()
            raise ValueError("the save function wrote nothing into the folder that it was given")
        unfinished.rename(checkpoint.path)
        _durable.sync(self.path)
        # Later steps stay: a relaunch that failed to resume must not destroy the work before it.
        saved = checkpoints_in(self.path)
        own = [it for it in saved if it.run == checkpoint.run and it <= checkpoint]
        for old in sorted(own)[: -self._keep]:
            _durable.remove_folder(old.path)
