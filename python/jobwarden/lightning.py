"""A callback that lets the supervisor pause and resume a PyTorch Lightning training."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _lightning_files as files
from ._lightning_fit import Fit, Start
from ._progress import log
from .checkpoint import _job, _last_words
from .checkpoint._folder import CheckpointFolder, require_positive
from .checkpoint._training import NO_VALUE, Resume, Training

# Lightning has two import names, and a Trainer of one rejects a callback of the other.
if not TYPE_CHECKING and "pytorch_lightning" in sys.modules and "lightning" not in sys.modules:
    from pytorch_lightning import Callback, Trainer
else:
    from lightning.pytorch import Callback, Trainer

__all__ = ["CheckpointCallback"]


class CheckpointCallback(Callback):
    """Saves when the supervisor asks, and at the end of `fit`. ModelCheckpoint is left alone.

    Args:
        folder: Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
        keep: How many of each training's checkpoints stay.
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
        self._start: Start | None = None
        self._fit: Fit | None = None
        self._losses: list[Any] = []
        self._ignoring_signal = False

    def resolve(self, resume: Resume = NO_VALUE) -> Path | None:
        """The `ckpt_path` for the next `fit`. Call it once for each, as each is a new training.

        `resume` is `auto`, a path or None, if the script has an option for that.
        """
        if _job.is_data_worker():
            return None
        training = self._folder.begin_training()
        training.note_resolve(resume)
        found = training.resolve(resume, first_rank=_job.launched_as_first_rank())
        path = found / files.FILE_NAME if found and (found / files.FILE_NAME).exists() else found
        self._start = Start(training, path, _branches_off(training, resume, path))
        return path

    def setup(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        if stage == "fit":
            start, self._start = self._start or Start(self._folder.begin_training()), None
            self._fit = Fit(trainer, start, self._folder, self._every_steps)
        # Under Slurm, Lightning is about to answer SIGUSR1 by requeueing the job, unless the
        # signal is taken. The supervisor must find no reason to send it there.
        is_connected = self._fit is not None and self._fit.is_connected
        if _job.sentinel() is not None and _job.slurm_job() and not is_connected:
            self._ignoring_signal = _swap_handler(signal.SIG_DFL, signal.SIG_IGN)

    def on_save_checkpoint(self, trainer: Trainer, pl_module: Any, checkpoint: Any) -> None:
        if self._fit is None:
            return
        self._fit.announce_wait()
        if _job.slurm_job():
            checkpoint[files.FOLLOWS] = str(self._fit.last_checkpoint)

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, *_: Any, **_named: Any
    ) -> None:
        loss = outputs.get("loss") if isinstance(outputs, dict) else outputs
        batches = trainer.accumulate_grad_batches
        if batches > 1 and pl_module.automatic_optimization and loss is not None:
            self._losses.append(loss)
            if trainer.fit_loop._should_accumulate():
                return
            # Lightning has divided each by `batches`, even in an epoch's shorter last step.
            loss = sum(self._losses) * batches / len(self._losses)
            self._losses = []
        log(step=trainer.global_step, loss=loss)

    def on_before_backward(self, *_: Any, **_named: Any) -> None:
        if self._fit is not None:
            self._fit.pulse()

    # A long validation is no hang, and nor is a step of many batches.
    on_validation_batch_end = on_before_backward

    def teardown(self, trainer: Trainer, pl_module: Any, stage: str) -> None:
        try:
            if self._fit is not None:
                self._fit.finish()
        finally:
            self._leave()

    def on_exception(self, trainer: Trainer, pl_module: Any, exception: BaseException) -> None:
        _last_words.tell_exception(exception)
        self._leave()

    def __getstate__(self) -> dict[str, Any]:
        # A spawned DataLoader worker gets a copy if its dataset can reach the Trainer.
        return {**self.__dict__, "_fit": None, "_losses": []}

    def _leave(self) -> None:
        fit, self._fit = self._fit, None
        if fit is not None:
            fit.leave()
        if self._ignoring_signal:
            _swap_handler(signal.SIG_IGN, signal.SIG_DFL)
            self._ignoring_signal = False


def _branches_off(training: Training, resume: Resume, path: Path | None) -> bool:
    """Whether the run starts from another's checkpoint because the user named that."""
    if path is None or files.training_of(path) == training.id:
        return False
    if resume and resume not in (NO_VALUE, "auto"):
        return _job.filled_in_checkpoint() not in (path, path.parent)
    # A relaunch that has not saved yet goes back to the checkpoint that was named.
    return _job.attempt() > 0 and not (_job.began_with_a_resume() or _job.is_requeued())


def _swap_handler(expected: signal.Handlers, replacement: signal.Handlers) -> bool:
    if signal.getsignal(_job.checkpoint_signal()) != expected:
        return False
    try:
        signal.signal(_job.checkpoint_signal(), replacement)
    except ValueError:  # Not in the main thread, where Lightning installs no handler either.
        return False
    return True
