"""A callback that lets the supervisor pause and resume a PyTorch Lightning training."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .checkpoint import _job, _runs
from .checkpoint._folder import CheckpointFolder, require_positive
from .checkpoint._session import Session

# Lightning has two import names, and a Trainer of one rejects a callback of the other.
if not TYPE_CHECKING and "pytorch_lightning" in sys.modules and "lightning" not in sys.modules:
    from pytorch_lightning import Callback, Trainer
else:
    from lightning.pytorch import Callback, Trainer

__all__ = ["CheckpointCallback"]

_FILE_NAME = "lightning.ckpt"


class CheckpointCallback(Callback):
    """Saves when the supervisor asks, and at the end of `fit`. ModelCheckpoint is left alone.

    Args:
        folder: Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
        keep: How many of this run's checkpoints stay.
        every_steps: Also save unasked, at each multiple of this `global_step`.
    """

    def __init__(
        self,
        *,
        folder: str | os.PathLike[str] | None = None,
        keep: int = 2,
        every_steps: int | None = None,
    ) -> None:
        require_positive("every_steps", every_steps)
        self._folder = CheckpointFolder(folder, keep)
        self._every_steps = every_steps
        self._run = _job.run_id()
        self._session: Session | None = None
        self._resume_asked = False
        self._checked_step = 0
        self._saved_step = 0
        self._step_before_batch = 0
        self._step_at_epoch_end = 0
        self._ignoring_signal = False

    def resolve(self, resume: str | os.PathLike[str] | None) -> Path | None:
        """Turn the value of `--resume-from-checkpoint` into the `ckpt_path` for `fit`."""
        if _job.is_data_worker():
            return None
        self._resume_asked = bool(resume)
        # Each rank looks for itself, as Lightning connects them only inside `fit`.
        found = _runs.resolve(
            resume,
            self._folder.path,
            self._run,
            self._folder.checkpoints(),
            first_rank=_job.launched_as_first_rank(),
        )
        return found / _FILE_NAME if found and (found / _FILE_NAME).exists() else found

    def setup(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        # Under Slurm, Lightning is about to answer SIGUSR1 by requeueing the job, unless the
        # signal has a handler. The supervisor must find no reason to send it there.
        supervised = _job.sentinel() is not None
        if stage == "fit":
            self._session = Session(self._run)
            if supervised and not self._session.link.connected:
                self._session.link.catch_signal()
        elif supervised and _job.slurm_job():
            self._ignoring_signal = _swap_handler(signal.SIG_DFL, signal.SIG_IGN)

    def on_train_start(self, trainer: Trainer, pl_module: Any) -> None:
        if self._session is None:
            return
        # Only now, on top of Lightning's handler: Slurm's own signal still requeues the job.
        self._session.link.catch_signal()
        self._checked_step = self._saved_step = self._step_at_epoch_end = trainer.global_step
        if trainer.is_global_zero and not (self._resume_asked or trainer.ckpt_path):
            _runs.warn_if_relaunched()

    def on_train_batch_start(self, trainer: Trainer, *_: Any) -> None:
        self._step_before_batch = trainer.global_step

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        # Gradients that are still being accumulated would be missing from the checkpoint.
        has_stepped = trainer.global_step != self._step_before_batch
        # Resumed from an epoch's last batch, Lightning skips the validation and the hooks that
        # end the epoch, and may train past max_epochs. That save waits one more step.
        ends_epoch = trainer.is_last_batch or batch_idx + 1 >= trainer.num_training_batches
        if has_stepped and not ends_epoch:
            self._save_if_wanted(trainer)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        # Only for epochs of one step, which have no other place: here, the module's hook,
        # ModelCheckpoint and plateau schedulers have yet to see the epoch.
        if self._checked_step <= self._step_at_epoch_end:
            self._save_if_wanted(trainer)
        self._step_at_epoch_end = trainer.global_step

    def on_train_end(self, trainer: Trainer, pl_module: Any) -> None:
        # Even unasked: a pause can come between here and the exit, and relaunch the job.
        if self._session is not None and trainer.global_step != self._saved_step:
            self._save(trainer, self._session)

    def teardown(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        if self._session is not None:
            self._session.link.acknowledge()
        self._leave()

    def on_exception(self, trainer: Trainer, pl_module: Any, exception: BaseException) -> None:
        self._leave()

    def __getstate__(self) -> dict[str, Any]:
        # A spawned DataLoader worker gets a copy if its dataset can reach the Trainer.
        return {**self.__dict__, "_session": None}

    def _save_if_wanted(self, trainer: Trainer) -> None:
        if self._session is None:
            return
        before, self._checked_step = self._checked_step, trainer.global_step
        # With several optimizers, a batch is more than one step.
        every = self._every_steps
        due = every is not None and self._checked_step // every > before // every
        if due or self._session.any_rank_asked():
            self._save(trainer, self._session)

    def _save(self, trainer: Trainer, session: Session) -> None:
        self._folder.save(
            session.ranks,
            session.run,
            trainer.global_step,
            lambda folder: _write_checkpoint(trainer, folder / _FILE_NAME),
        )
        self._saved_step = trainer.global_step
        session.link.acknowledge()

    def _leave(self) -> None:
        if self._session is not None:
            self._session.link.close()
            self._session = None
        if self._ignoring_signal:
            _swap_handler(signal.SIG_IGN, signal.SIG_DFL)
            self._ignoring_signal = False


def _write_checkpoint(trainer: Trainer, path: Path) -> None:
    trainer.save_checkpoint(path, weights_only=False)
    # AsyncCheckpointIO returns before the file exists; its teardown waits for the writing.
    trainer.strategy.checkpoint_io.teardown()


def _swap_handler(expected: signal.Handlers, replacement: signal.Handlers) -> bool:
    if signal.getsignal(_job.checkpoint_signal()) != expected:
        return False
    try:
        signal.signal(_job.checkpoint_signal(), replacement)
    except ValueError:  # Not in the main thread, where Lightning installs no handler either.
        return False
    return True
