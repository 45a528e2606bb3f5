"""A callback that lets the supervisor pause and resume a Hugging Face Trainer."""

from __future__ import annotations

import logging
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import Any, ClassVar

from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from . import _transformers_folder as folders
from ._progress import log
from ._transformers_loop import NEEDED_METHODS, PausableLoop
from ._transformers_state import allow_loading_onto_numbered_cpu
from .checkpoint import _job
from .checkpoint._folder import CheckpointFolder
from .checkpoint._ranks import Ranks
from .checkpoint._session import Session
from .checkpoint._training import NO_VALUE, Resume, Training

__all__ = ["CheckpointCallback"]

_log = logging.getLogger("jobwarden")


class CheckpointCallback(TrainerCallback):
    """Has the Trainer save when the supervisor asks, and go on as if it had not been paused.

    Args:
        output_dir: The `output_dir` of the TrainingArguments.
        keep: How many of the checkpoints made for pauses stay until the training ends. Those of
            `save_strategy` are the Trainer's to prune.
    """

    # One for the process: after an exception in `train`, only the next training can close it.
    _loop: ClassVar[PausableLoop | None] = None

    def __init__(self, output_dir: str | os.PathLike[str], *, keep: int = 2) -> None:
        self._output_dir = Path(output_dir).resolve()
        self._pauses = CheckpointFolder(self._output_dir / folders.PAUSES, keep)
        self._training: Training | None = None
        self._has_begun = False
        self._has_logged_loss = False
        self._resolved_at: set[tuple[str, int]] = set()

    def resolve(self, resume: Resume = NO_VALUE) -> str | None:
        """The `resume_from_checkpoint` for `train`. Call it on every rank, before each `train`.

        `resume` is `auto`, a path or None, if the script has such an option.
        """
        if _job.is_data_worker():
            return None
        caller = sys._getframe(1)
        place = (caller.f_code.co_filename, caller.f_lasti)
        # A loop that comes by again has skipped a training, such as a fold that was finished.
        training = self._next_training(anew=self._has_begun or place in self._resolved_at)
        self._resolved_at.add(place)
        training.note_resolve(resume)
        allow_loading_onto_numbered_cpu()
        ranks = Ranks()
        is_first = ranks.count > 1 or _job.launched_as_first_rank()

        def choose() -> Path | None:
            if is_first:
                folders.adopt_old_records(self._output_dir)
            return training.resolve(resume, first_rank=is_first)

        found = ranks.on_first(choose)
        return str(found) if found else None

    def on_init_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        _take_over_from_jit(_calling_trainer()[0])

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if unfinished := self._take_loop():
            unfinished.close()
        # With nothing registered, the supervisor freezes the job.
        if state.is_hyper_param_search:
            return
        trainer, resumed = _calling_trainer()
        if not all(hasattr(trainer, name) for name in NEEDED_METHODS):
            _log.warning("jobwarden: this kind of Trainer cannot be made to save for a pause")
            return
        if Path(args.output_dir or ".").resolve() != self._output_dir:
            raise ValueError(f"the Trainer saves in {args.output_dir}, not in {self._output_dir}")
        # In search of a batch size, one `train` begins several times.
        training = self._next_training(anew=self._has_begun and not args.auto_find_batch_size)
        self._has_begun = True
        session = Session(training)
        try:
            _require_same_start(session.ranks, resumed, state.global_step)
            CheckpointCallback._loop = PausableLoop(trainer, session, self._pauses, resumed)
        except BaseException:
            session.close()
            raise
        _take_over_from_jit(trainer)
        session.link.signals.catch()

    def on_prediction_step(self, *_: Any, **_named: Any) -> None:
        if CheckpointCallback._loop is not None:
            CheckpointCallback._loop.pulse()

    # A long evaluation is no hang, and nor is a step of many batches.
    on_substep_end = on_prediction_step

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self.on_prediction_step()
        # The Trainer counts tokens only with `include_num_input_tokens_seen`.
        log(step=state.global_step, tokens=state.num_input_tokens_seen or None)

    def on_log(
        self,
        args: TrainingArguments,
        state: TrainerState,
        control: TrainerControl,
        logs: dict[str, Any] | None = None,
        **_: Any,
    ) -> None:
        logs = logs or {}
        self._has_logged_loss = self._has_logged_loss or "loss" in logs
        # A training of fewer than `logging_steps` logs only its mean, at the end.
        log(loss=logs.get("loss" if self._has_logged_loss else "train_loss"))

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._training = None
        if loop := self._take_loop():
            loop.finish()

    def _next_training(self, anew: bool) -> Training:
        if self._training is None or anew:
            self._training = Training(self._pauses.path, folders.checkpoints_in)
            self._has_begun, self._resolved_at = False, set()
        return self._training

    @staticmethod
    def _take_loop() -> PausableLoop | None:
        loop, CheckpointCallback._loop = CheckpointCallback._loop, None
        return loop


def _calling_trainer() -> tuple[Any, Path | None]:
    """The Trainer and the checkpoint that it has loaded, neither of which a callback is told."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if isinstance(trainer := frame.f_locals.get("self"), Trainer):
            resumed = frame.f_locals.get("resume_from_checkpoint")
            return trainer, Path(resumed).resolve() if resumed else None
    return None, None


def _require_same_start(ranks: Ranks, resumed: Path | None, step: int) -> None:
    """Before there is a process group, each rank has to resolve by itself."""
    starts = ranks.gather(((step, resumed and folders.run_of(resumed)), str(resumed or "zero")))
    if len({start for start, _ in starts}) > 1:
        raise RuntimeError(
            f"the ranks start from different checkpoints ({', '.join(it for _, it in starts)}); "
            "call resolve() on every rank, after making the TrainingArguments"
        )


def _take_over_from_jit(trainer: Any) -> None:
    """On SIGTERM, `enable_jit_checkpoint` has `train` return as if the model were trained."""
    manager = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    before = getattr(manager, "_original_sigterm_handler", None)
    is_trainers = getattr(manager, "trainer", None) is trainer
    if before is not None and is_trainers and _job.sentinel() is not None:
        signal.signal(signal.SIGTERM, before)
