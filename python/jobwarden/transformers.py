"""A callback that lets the supervisor pause and resume a Hugging Face Trainer."""

from __future__ import annotations

import logging
import os
import re
from pathlib import Path
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from .checkpoint import _durable, _job, _runs
from .checkpoint._folder import require_positive
from .checkpoint._runs import Checkpoint
from .checkpoint._session import Session

__all__ = ["CheckpointCallback"]

_log = logging.getLogger("jobwarden")

_NAME = re.compile(r"checkpoint-([0-9]+)")
# The Trainer writes in place, so this file, written last, is what makes a checkpoint complete.
# It holds the run's id, and a second word if the Trainer would not have saved by itself.
_MARK = "jobwarden-complete.txt"
_EXTRA = "extra"


def _read_mark(checkpoint: Path) -> list[str]:
    try:
        return (checkpoint / _MARK).read_text(encoding="utf-8").split()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _complete_checkpoints(folder: Path) -> list[Checkpoint]:
    return [
        Checkpoint(mark[0], int(match[1]), 0, path)
        for path in folder.glob("checkpoint-*")
        if (match := _NAME.fullmatch(path.name)) and (mark := _read_mark(path))
    ]


class CheckpointCallback(TrainerCallback):
    """Has the Trainer save when the supervisor asks, and marks its checkpoints as complete.

    Args:
        output_dir: The `output_dir` of the TrainingArguments.
        keep: How many of the checkpoints made for this callback stay. Those of `save_strategy`
            are the Trainer's to prune.
    """

    def __init__(self, output_dir: str | os.PathLike[str], *, keep: int = 2) -> None:
        require_positive("keep", keep)
        self._folder = Path(output_dir).resolve()
        self._keep = keep
        self._run = _job.run_id()
        self._session: Session | None = None
        self._resume_asked = False
        self._saved_step = 0
        self._extra_step: int | None = None

    def resolve(self, resume: str | os.PathLike[str] | None) -> str | None:
        """Turn the value of `--resume-from-checkpoint` into the argument for `train`."""
        if _job.is_data_worker():
            return None
        self._resume_asked = bool(resume)
        found = _runs.resolve(
            resume,
            self._folder,
            self._run,
            _complete_checkpoints(self._folder),
            first_rank=_job.launched_as_first_rank(),
        )
        return str(found) if found else None

    def on_train_begin(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if state.is_hyper_param_search:
            return  # A search cannot resume. With nothing registered, the supervisor freezes it.
        if Path(args.output_dir or ".").resolve() != self._folder:
            raise ValueError(f"the Trainer saves in {args.output_dir}, not in {self._folder}")
        if args.save_only_model:
            raise ValueError("with save_only_model, a pause would lose the optimizer's state")
        if self._session is None:
            self._session = Session(self._run)
            self._session.link.catch_signal()
        self._saved_step = state.global_step
        if not self._session.ranks.is_first:
            return
        if not (self._resume_asked or state.global_step):
            _runs.warn_if_relaunched()
        if args.save_total_limit == 1:
            _log.warning(
                "jobwarden: with save_total_limit=1 the Trainer deletes the previous checkpoint "
                "before the new one is safely on disk; 2 or more survives a kill at any moment"
            )

    def on_pre_optimizer_step(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **kwargs: Any
    ) -> None:
        # Resumed from its last step in the middle of an epoch, the Trainer takes one more.
        if state.global_step >= state.max_steps:
            for group in kwargs["optimizer"].param_groups:
                group["lr"] *= 0

    def on_step_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        self._save_if_wanted(state, control, ending=False)

    def on_epoch_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        # The last moment at which the Trainer can be made to save, also after an early stop.
        self._save_if_wanted(state, control, ending=control.should_training_stop)

    def on_save(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if self._session is None:
            return
        ranks, run = self._session.ranks, self._session.run
        ranks.wait_for_all()
        _durable.sync_tree(self._path(state))
        ranks.wait_for_all()
        ranks.on_first(lambda: self._mark_and_prune(state, run))
        self._saved_step, self._extra_step = state.global_step, None
        self._session.link.acknowledge()

    def on_train_end(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any
    ) -> None:
        if self._session is None:
            return
        if self._is_saved(state):
            self._session.link.acknowledge()
        self._session.link.close()
        self._session = None

    def __getstate__(self) -> dict[str, Any]:
        # A spawned DataLoader worker gets a copy if its collator can reach the Trainer.
        return {**self.__dict__, "_session": None}

    def _path(self, state: TrainerState) -> Path:
        return self._folder / f"checkpoint-{state.global_step}"

    def _is_saved(self, state: TrainerState) -> bool:
        return self._saved_step in (state.global_step, state.max_steps)

    def _save_if_wanted(self, state: TrainerState, control: TrainerControl, ending: bool) -> None:
        if self._session is None:
            return
        ranks, run, path = self._session.ranks, self._session.run, self._path(state)
        if not control.should_save and not self._is_saved(state):
            # Even unasked: a pause can come between the end and the exit, and relaunch the job.
            ends_supervised = ending and _job.sentinel() is not None
            wanted = ranks.any(ends_supervised or self._session.link.asked())
            if wanted and not ranks.on_first(lambda: _belongs_to_another_run(path, run)):
                control.should_save = True
                self._extra_step = state.global_step
        if control.should_save:
            ranks.on_first(lambda: (path / _MARK).unlink(missing_ok=True))

    def _mark_and_prune(self, state: TrainerState, run: str) -> None:
        _runs.record_run(self._folder, run)
        mark = f"{run} {_EXTRA}" if self._extra_step == state.global_step else run
        _durable.write_text(self._path(state) / _MARK, mark + "\n")
        _durable.sync(self._folder)
        extras = [
            checkpoint
            for checkpoint in sorted(_complete_checkpoints(self._folder))
            if checkpoint.step <= state.global_step and _read_mark(checkpoint.path) == [run, _EXTRA]
        ]
        for old in extras[: -self._keep]:
            if old.path.name != Path(state.best_model_checkpoint or "").name:
                _durable.remove_folder(old.path)


def _belongs_to_another_run(checkpoint: Path, run: str) -> bool:
    """If so, the save waits for the next step, because the Trainer would overwrite it."""
    taken = (checkpoint / "trainer_state.json").exists() and _read_mark(checkpoint)[:1] != [run]
    if taken:
        _log.warning("jobwarden: not saving at this step, as %s is another run's", checkpoint)
    return taken
