"""Stops Lightning's loop between two batches, and brings a new launch to that very place.

Lightning's own resume guesses from its counters which hooks have run. Here the epoch is begun as
any other, and then moved forward.
"""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from . import _lightning_data as data
from . import _lightning_doubts as doubts
from . import _lightning_state as state
from ._lightning_hooks import Hooks

Position = dict[str, Any]


class ResumableLoop:
    """Takes over the methods of a Trainer's loops, for as long as `hooks` are in place.

    Args:
        between_steps: Called before a batch, wherever a checkpoint can be taken.
        at_end: Called after the last `on_train_end`, or instead if nothing was left to train.
    """

    def __init__(
        self,
        trainer: Any,
        hooks: Hooks,
        between_steps: Callable[[], None],
        at_end: Callable[[], None],
        pulse: Callable[[], None],
    ) -> None:
        self._pulse = pulse
        self._trainer = trainer
        self._fit, self._epoch = trainer.fit_loop, trainer.fit_loop.epoch_loop
        self._between_steps, self._at_end = between_steps, at_end
        self._data = data.DataPosition(trainer)
        self._attributes: doubts.Attributes | None = None
        self._target: Position | None = None
        self._progress: dict[str, Any] = {}
        self._branches_off = False
        self._running = False
        self._ended = False
        hooks.replace(self._fit, "run", self._run)
        hooks.replace(self._fit, "_load_combined_loader_states", self._before_first_iterator)
        hooks.replace(self._fit, "on_run_start", self._start_training)
        hooks.replace(self._fit, "on_advance_start", self._start_epoch)
        hooks.replace(self._epoch, "on_run_start", self._start_pass)
        hooks.replace(self._epoch, "_on_before_fetch", self._data.before_fetch)
        hooks.replace(self._epoch, "_on_after_fetch", self._data.after_fetch)
        hooks.replace(self._epoch, "advance", self._advance)

    @property
    def has_trained(self) -> bool:
        return self._attributes is not None

    def aim_at(self, position: Position, branches_off: bool) -> None:
        """To be called when Lightning has loaded its part of the checkpoint."""
        self._target, self._branches_off = position, branches_off
        self._progress = self._epoch.state_dict()
        self._forget_restart()
        if not position["ended"]:
            for counter in (self._fit.epoch_progress.total, self._fit.epoch_progress.current):
                counter.ready = counter.started = counter.completed

    def position(self, random_state: data.RandomState) -> Position:
        validation = data.loaders_of(self._epoch.val_loop)
        return {
            "ended": self._ended,
            "random": random_state,
            "data": self._data.state(),
            "state": state.capture(self._trainer),
            "lasting_workers": [data.has_lasting_workers(loader) for loader in validation],
        }

    def doubts(self) -> Iterator[str]:
        """Why a resume from here might not end as this training will."""
        yield from doubts.about_the_setup(self._trainer)
        if not self._ended:
            yield from self._data.doubts()
            if self._fit.restarting or getattr(self._fit, "is_resuming", False):
                yield "this epoch began from a checkpoint that has no position in the data"
        if self._attributes is not None:
            yield from self._attributes.doubts()

    def _run(self, original: Callable[[], None]) -> None:
        if self._running:  # A tuner's trial, inside the training.
            self._running = False
            original()
            self._running = True
            return
        self._running = True
        original()
        if self._target is not None:
            self._arrive(self._target)
        self._ended = True
        self._at_end()

    def _before_first_iterator(self, original: Callable[[], None]) -> None:
        if self._target is None:
            original()
        self._data.begin_pass(self._target["data"] if self._target else None)

    def _start_training(self, original: Callable[[], None]) -> None:
        # A run that branches off may well use this hook to change what it has loaded.
        with self._repeating("on_train_start", not self._branches_off):
            original()

    def _start_epoch(self, original: Callable[[], None]) -> None:
        if self._target is not None and self._target["ended"]:
            self._data.load_loaders(self._target["data"])
            self._arrive(self._target)
        with self._repeating("on_train_epoch_start"):
            original()

    def _repeating(self, hook: str, wanted: bool = True) -> contextlib.AbstractContextManager[None]:
        if self._target is None or not wanted:
            return contextlib.nullcontext()
        return state.kept_through(self._trainer, hook)

    def _start_pass(self, original: Callable[..., None], fetcher: Any) -> None:
        target = self._target
        # The first epoch's iterator is the one that was made before the training began.
        if self._trainer.current_epoch > 0:
            self._data.begin_pass(target["data"] if target else None)
        original(fetcher)
        if target is not None:
            self._data.go_to(target["data"], self._pulse)
            self._epoch.load_state_dict(self._progress)
            self._forget_restart()
            self._arrive(target)

    def _arrive(self, target: Position) -> None:
        self._target = None
        if target["lasting_workers"]:
            self._start_validation_loaders(target["lasting_workers"])
        state.restore(self._trainer, target["state"])
        data.set_random_state(self._trainer, target["random"])

    def _start_validation_loaders(self, with_workers: list[bool]) -> None:
        """Now, as making a loader or starting its workers later would draw random numbers."""
        self._trainer.validating = True
        self._epoch.val_loop.setup_data()
        self._trainer.training = True
        for loader, starts in zip(
            data.loaders_of(self._epoch.val_loop), with_workers, strict=False
        ):
            if starts:
                iter(loader)

    def _forget_restart(self) -> None:
        for loop in (self._fit, self._epoch, self._epoch.val_loop):
            loop._restarting = loop._loaded_from_state_dict = loop._resuming_from_checkpoint = False

    def _advance(self, original: Callable[..., None], fetcher: Any) -> None:
        if self._attributes is None:
            self._attributes = doubts.Attributes(self._trainer)
        if self._running and not self._epoch.restarting and self._is_between_steps():
            self._between_steps()
        original(fetcher)

    def _is_between_steps(self) -> bool:
        batches, per_step = self._epoch.batch_idx + 1, self._trainer.accumulate_grad_batches
        # Until its first batch, a loader's own state may still be that of the epoch before.
        if batches == 0 and self._data.keeps_own_state:
            return bool(self._trainer.num_training_batches <= per_step)
        return bool(batches % per_step == 0)
