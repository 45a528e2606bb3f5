"""One call of `Trainer.train`: where it saves for a pause, and how it goes on after one."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers.trainer_utils import SaveStrategy

from . import _transformers_folder as folders
from . import _transformers_state as state_of
from ._transformers_data import DataWatch
from ._transformers_overrides import overridden, wrapped
from .checkpoint import _durable, _job
from .checkpoint._folder import CheckpointFolder
from .checkpoint._session import Session

Method = Callable[..., Any]

NEEDED_METHODS = ("_maybe_log_save_evaluate", "_save_checkpoint", "_evaluate", "get_batch_samples")


class PausableLoop:
    """Saves for a pause only once all that was due at a step, or at an epoch's end, is done."""

    def __init__(
        self, trainer: Any, session: Session, pauses: CheckpointFolder, resumed: Path | None
    ) -> None:
        self._trainer, self._session, self._pauses = trainer, session, pauses
        self._resumed = resumed
        self._save_checkpoint = trainer._save_checkpoint
        self._data = DataWatch(trainer.callback_handler.train_dataloader)
        self._unsaved_at_first: state_of.Unsaved | None = None
        self._epoch_begins = self._epoch_ended = self._had_finished = False
        self._loss: Any = 0.0
        self._carried_loss = state_of.restore_from_note(trainer, resumed) if resumed else 0.0
        self._trainers_final: Path | None = None
        self._final: Path | None = None
        if resumed:
            state_of.restore_callbacks(trainer)
            self._had_finished = state_of.had_finished(trainer, resumed, session.training.id)
        if self._had_finished:
            trainer._total_loss_scalar += self._carried_loss
            trainer._load_rng_state(str(resumed))
            self._final = resumed
        self._undo = contextlib.ExitStack()
        self._undo.callback(session.link.close)
        self._undo.enter_context(
            wrapped(
                trainer,
                get_batch_samples=self._get_batches,
                _evaluate=self._evaluate,
                _maybe_log_save_evaluate=self._do_what_is_due,
                _save_checkpoint=self._save_for_trainer,
            )
        )
        self._undo.enter_context(
            wrapped(
                trainer.callback_handler,
                on_epoch_begin=self._begin_epoch,
                on_epoch_end=self._end_epoch,
            )
        )

    def pulse(self) -> None:
        self._session.link.pulse()

    def finish(self) -> None:
        try:
            if self._final is not None:
                self._session.acknowledge(self._final)
        finally:
            self.close()

    def close(self) -> None:
        self._undo.close()

    def _begin_epoch(self, begin: Method, args: Any, state: Any, control: Any) -> Any:
        if self._had_finished:
            # The Trainer would take a step before it looks whether any is left.
            control.should_training_stop = True
            return control
        if self._unsaved_at_first is None:
            if self._resumed:
                state_of.restore_callbacks(self._trainer)  # Again, after their `on_train_begin`.
            self._unsaved_at_first = state_of.unsaved_state(self._trainer)
        self._epoch_begins, self._epoch_ended = True, False
        return begin(args, state, control)

    def _end_epoch(self, end: Method, args: Any, state: Any, control: Any) -> Any:
        self._epoch_ended = True
        if control.should_epoch_stop:
            self._session.declare_inexact("an epoch was cut short, which a resume would not know")
        return control if self._had_finished else end(args, state, control)

    def _get_batches(self, get: Method, batches: Any, *more: Any, **named: Any) -> Any:
        if self._had_finished:
            return [], None
        first, self._epoch_begins = self._epoch_begins, False
        epoch = self._trainer.state.epoch or 0
        if first and self._resumed and epoch % 1 and inspect.isgenerator(batches):
            # To skip batches the Trainer copies its loader, and tells only one of them the epoch.
            copy = inspect.getgeneratorlocals(batches).get("self")
            for loader in (self._trainer.callback_handler.train_dataloader, copy):
                if loader is not None and hasattr(loader, "set_epoch"):
                    loader.set_epoch(int(epoch))
        skips_batches = first and self._resumed and epoch % 1
        with self._session.link.waiting() if skips_batches else contextlib.nullcontext():
            return self._data.fetch(lambda: get(batches, *more, **named), first)

    def _evaluate(self, evaluate: Method, *positional: Any, **named: Any) -> Any:
        repeats_eval_on_start = self._resumed and self._unsaved_at_first is None
        return {} if repeats_eval_on_start else evaluate(*positional, **named)

    def _do_what_is_due(self, do: Method, loss: Any, *positional: Any, **named: Any) -> None:
        if self._had_finished:
            return
        if self._carried_loss:
            loss += self._carried_loss
        self._loss, self._carried_loss = loss, 0.0
        do(loss, *positional, **named)
        state, control = self._trainer.state, self._trainer.control
        stops = control.should_training_stop
        if not self._epoch_ended and (stops or control.should_epoch_stop or state.epoch % 1 == 0):
            return  # A resume from here would leave out the end of the epoch.
        # At the end even unasked: a pause can come before the exit, and relaunch the job.
        if self._session.ranks.any(self._session.link.asked() or (stops and _is_supervised())):
            self._answer(self._save_at_end if stops else self._save_for_pause)

    def _answer(self, save: Callable[[], Path]) -> None:
        checkpoint = self._session.try_to_save(save)
        if checkpoint is None:
            return
        reason = self._data.why_inexact() or state_of.why_inexact(
            self._trainer, checkpoint, self._unsaved_at_first or []
        )
        if reason:
            self._session.declare_inexact(reason)
        self._session.acknowledge(checkpoint)

    def _save_at_end(self) -> Path:
        run, step = self._session.training.id, self._trainer.state.global_step
        final = self._session.ranks.on_first(self._usable_final) or self._save_for_pause()
        self._final = final
        self._session.ranks.on_first(
            lambda: folders.remove_pauses_before(final, self._pauses.path, run, step)
        )
        return final

    def _usable_final(self) -> Path | None:
        """The Trainer's own checkpoint of the last step, if it is whole and will stay."""
        args, state, checkpoint = self._trainer.args, self._trainer.state, self._trainers_final
        if checkpoint is None or (args.save_total_limit == 1 and state.best_model_checkpoint):
            return None
        logged = folders.read_json(checkpoint / folders.STATE).get("log_history", ())
        is_complete = folders.run_of(checkpoint) == self._session.training.id
        return checkpoint if is_complete and len(logged) == len(state.log_history) else None

    def _save_for_pause(self) -> Path:
        session, step = self._session, self._trainer.state.global_step
        with session.link.waiting():
            return self._pauses.save(session.ranks, session.training, step, self._write_into)

    def _write_into(self, folder: Path) -> None:
        trainer, ranks, note = self._trainer, self._session.ranks, self._note()
        written = folder / f"checkpoint-{trainer.state.global_step}"
        # Under a save strategy the ranks meet at a barrier, which one that failed never reaches.
        with overridden(
            trainer.args,
            output_dir=str(folder),
            save_strategy=SaveStrategy.NO,
            save_only_model=False,
            push_to_hub=False,
        ):
            ranks.on_each(lambda: self._save_checkpoint(trainer.model_wrapped, None))

        def move_up() -> None:
            folders.claim(folder, note)
            for path in list(written.iterdir()):
                path.replace(folder / path.name)
            written.rmdir()
            torch.save(trainer.args, folder / "training_args.bin")

        ranks.on_each(move_up if ranks.is_first else lambda: None)

    def _save_for_trainer(self, save: Method, *positional: Any, **named: Any) -> None:
        """The Trainer's own checkpoints serve after a crash, so they too say whose they are."""
        session, note = self._session, self._note()
        path = self._pauses.path.with_name(f"checkpoint-{self._trainer.state.global_step}")
        session.ranks.on_first(session.training.record)
        session.ranks.on_first(lambda: folders.claim(path, note))
        session.link.announce_wait()
        save(*positional, **named)
        session.ranks.wait_for_all()
        with contextlib.suppress(FileNotFoundError):  # The rotation can take the newest.
            _durable.sync_tree(path)
            _durable.sync(path.parent)
        if session.ranks.on_first(lambda: folders.run_of(path)):
            session.link.tell("checkpoint", str(path))
        self._trainers_final = path if self._trainer.control.should_training_stop else None

    def _note(self) -> dict[str, Any]:
        losses = self._session.ranks.gather(float(self._loss) + self._carried_loss)
        return state_of.make_note(self._trainer, self._session.training.id, losses)


def _is_supervised() -> bool:
    return _job.sentinel() is not None
