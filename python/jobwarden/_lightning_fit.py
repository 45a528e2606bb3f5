"""One call of `fit`: what it resumes from, when it saves, and how a signal ends it."""

import functools
import logging
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from . import _lightning_data as data
from . import _lightning_files as files
from . import _lightning_logs as logs
from ._lightning_hooks import Hooks, is_a, lightning_module
from ._lightning_loop import ResumableLoop
from .checkpoint import _job
from .checkpoint._folder import CheckpointFolder
from .checkpoint._session import Session
from .checkpoint._training import Training

_log = logging.getLogger("jobwarden")

_STATUS_AFTER_TERM = 128 + signal.SIGTERM
_WAIT_FOR_ENDING_S = 2


class Start(NamedTuple):
    """What `resolve` found. A run that branches off leaves the earlier run's logs alone."""

    training: Training
    path: Path | None = None
    branches_off: bool = False


class Fit:
    """Made in `setup`, on every rank."""

    def __init__(
        self, trainer: Any, start: Start, folder: CheckpointFolder, every_steps: int | None
    ) -> None:
        self._trainer, self._folder, self._every_steps = trainer, folder, every_steps
        self._session = Session(start.training)
        # Each rank has looked for itself, as Lightning connects them only inside `fit`.
        choices = self._session.ranks.gather((start.path, start.branches_off))
        self.last_checkpoint, self._branches_off = choices[0]
        self._ranks_differ = any(path != self.last_checkpoint for path, _ in choices)
        self._position = files.read_position(trainer, self.last_checkpoint)
        if self._session.ranks.any(self._position is None):
            self._position = None
        self._requeued_from = self._session.ranks.on_first(self._later_requeue_checkpoint)
        self._logs = self._logs_to_continue()
        if self._logs is not None:
            logs.restore_folders(trainer, self._logs, rewind=self._requeued_from is None)
        self._loop: ResumableLoop  # Made when Lightning has loaded the checkpoint.
        self._has_loaded = False
        self._checked_step = 0
        self._is_on_disk = False
        self._terminated = False
        self._hooks = Hooks()
        self._hooks.replace(trainer._checkpoint_connector, "resume_start", self._load)
        self._hooks.replace(trainer, "_run_sanity_check", self._begin)
        if _job.grace_seconds() is not None:
            self._hooks.replace(trainer._signal_connector, "_sigterm_notifier_fn", self._note_term)

    @property
    def is_connected(self) -> bool:
        return self._session.link.connected

    def pulse(self) -> None:
        self._session.link.pulse()

    def announce_wait(self) -> None:
        self._session.link.announce_wait()

    def finish(self) -> None:
        if self._is_on_disk:
            self._session.acknowledge()
        self.leave()
        if self._terminated:
            raise SystemExit(_STATUS_AFTER_TERM)

    def leave(self) -> None:
        self._hooks.remove()
        self._session.close()

    def _logs_to_continue(self) -> dict[str, Any] | None:
        if self._position is None or self.last_checkpoint is None or self._branches_off:
            return None
        # The copy of a project must not write into the original.
        is_in_place = self._position["saved_in"] == str(self.last_checkpoint.parents[1])
        return self._position["logs"] if is_in_place else None

    def _later_requeue_checkpoint(self) -> Path | None:
        if self._branches_off or _job.slurm_job() is None:
            return None
        return files.later_requeue_checkpoint(self._trainer, self.last_checkpoint)

    def _load(self, original: Callable[..., None], given: Any = None, **options: Any) -> None:
        if self._has_loaded:  # A tuner is putting the model back.
            original(given, **options)
            return
        self._has_loaded = True
        path = self.last_checkpoint
        if self._ranks_differ:
            self._warn(f"the ranks found different checkpoints; all take rank 0's, {path}")
            given = self._session.ranks.gather(given)[0]
        if path is None or not given or Path(given).resolve() != path:
            if path is not None:
                self._warn(f"fit was not given {path}, which resolve() returned")
                self._session.declare_inexact("fit is not given what resolve() returns")
            self._position = self.last_checkpoint = None
            original(given, **options)
            return
        if files.training_of(path) and options.get("weights_only", True) is None:
            options["weights_only"] = False  # Hyperparameters can be of any type.
        if self._requeued_from is not None:
            path, self._position = self._requeued_from, None
        if path is not None and self._position is None:
            self._warn(f"{path} has no position in the data for these ranks; samples may repeat")
        with self._session.link.waiting():
            original(path, **options)

    def _begin(self, check_sanity: Callable[[], None]) -> None:
        trainer, position = self._trainer, self._position
        # Only now, on top of Lightning's handlers: Slurm's own signal still requeues the job.
        self._session.link.signals.catch()
        self._checked_step = trainer.global_step
        self._loop = ResumableLoop(
            trainer, self._hooks, self._between_steps, self._at_end, self.pulse
        )
        if position is None:
            check_sanity()
            return
        self._position = None
        self._loop.aim_at(position, self._branches_off)
        if self._logs is not None:
            logs.restore_best_models(trainer, self._logs)
            logs.rewrite_later_models(trainer, self._logs, self._hooks)
        # A later run may have been given more time, but early stopping would have ended it too.
        is_relaunch = files.training_of(self.last_checkpoint) == self._session.training.id
        if is_relaunch or (position["stopped_early"] and not self._branches_off):
            trainer.should_stop = position["should_stop"]

    def _between_steps(self) -> None:
        before, self._checked_step = self._checked_step, self._trainer.global_step
        # With several optimizers, a batch is more than one step.
        every = self._every_steps
        if self._session.ranks.any(self._session.link.asked() or self._terminated):
            self._answer(self._session.try_to_save(self._save))
        elif every is not None and self._checked_step // every > before // every:
            self._answer(self._save())

    def _at_end(self) -> None:
        # Even unasked: a pause can come between here and the exit, and relaunch the job.
        path = self._session.try_to_save(self._save) if self._loop.has_trained else None
        self._is_on_disk = path is not None or not self._loop.has_trained
        if not self._is_on_disk:
            self._session.declare_inexact("the training's last step could not be saved")
        self._answer(path)

    def _save(self) -> Path:
        session, trainer = self._session, self._trainer
        random_state = data.random_state(trainer, with_device=True)
        write = functools.partial(self._write, random_state)
        try:
            with session.link.waiting():
                path = self._folder.save(
                    session.ranks, session.training, trainer.global_step, write
                )
        finally:
            # The script's own hooks for saving may have drawn random numbers.
            data.set_random_state(trainer, random_state)
        self.last_checkpoint = path / files.FILE_NAME
        return path

    def _write(self, random_state: data.RandomState, folder: Path) -> None:
        trainer = self._trainer
        # First, as it may make collective calls, which a rank that has failed would not join.
        files.write_checkpoint(trainer, folder)
        position = self._loop.position(random_state)
        position["saved_in"] = str(folder.parent)
        position["logs"] = logs.capture(trainer)
        position["should_stop"] = trainer.should_stop
        stoppers = (it for it in trainer.callbacks if is_a(it, "EarlyStopping"))
        position["stopped_early"] = any(
            it.stopped_epoch or getattr(it, "stopping_reason_message", None) for it in stoppers
        )
        files.write_position(trainer, folder, position)

    def _answer(self, saved: Path | None) -> None:
        session = self._session
        if saved is not None:
            if doubt := next(self._loop.doubts(), None):
                session.declare_inexact(doubt)
            session.acknowledge(saved)
        # The supervisor passes its signal on only now. Steps taken meanwhile would need a new save.
        deadline = time.monotonic() + _WAIT_FOR_ENDING_S
        while session.link.run_is_ending and not self._terminated and time.monotonic() < deadline:
            time.sleep(0.01)
        if session.ranks.any(self._terminated):
            self._trainer._signal_connector.received_sigterm = True
            exceptions = lightning_module(self._trainer, "utilities.exceptions")
            # Lightning's own status is 0, as that of a training that has finished.
            raise exceptions.SIGTERMException(_STATUS_AFTER_TERM)

    def _note_term(self, *_: object) -> None:
        # Lightning's handler makes a collective call, at whatever point each rank has reached.
        self._terminated = True

    def _warn(self, text: str) -> None:
        if self._trainer.is_global_zero:
            _log.warning("jobwarden: %s", text)
