"""Checkpoints for a training loop that the user writes."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import SupportsFloat

from .._progress import log
from . import _job, _last_words
from ._folder import CheckpointFolder, require_positive
from ._session import Session
from ._training import NO_VALUE, Resume


class Checkpointer:
    """Saves when the supervisor asks, at the same step on every rank, and acknowledges.

    Use it as a context manager. Under torch.distributed, do so between `init_process_group` and
    `destroy_process_group`, and make the same calls on every rank. It works without a supervisor
    too, and does nothing in a DataLoader worker.

    Args:
        save: Writes the training state into the empty folder that it is given.
        folder: Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
        keep: How many of this training's checkpoints stay.
        every_steps: Also save unasked, at each multiple of this.
        all_ranks_write: Call `save` on every rank, for sharded state, and not on rank 0 alone.
    """

    def __init__(
        self,
        save: Callable[[Path], object],
        *,
        folder: str | os.PathLike[str] | None = None,
        keep: int = 2,
        every_steps: int | None = None,
        all_ranks_write: bool = False,
    ) -> None:
        require_positive("every_steps", every_steps)
        self._write = save
        self._folder = CheckpointFolder(folder, keep)
        self._every_steps = every_steps
        self._all_ranks_write = all_ranks_write
        self._session: Session | None = None
        self._unsaved_step: int | None = None
        self._has_stepped = False

    def __enter__(self) -> Checkpointer:
        self._join()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        if error is None:
            self.close()
        else:
            _last_words.tell_exception(error)
            # No save: the state may be half updated, and the other ranks are not waiting for one.
            self._leave()

    def resolve(self, resume: Resume = NO_VALUE) -> Path | None:
        """The folder to load, or None. `resume` is `auto`, a path or None, if the script has that.

        On a relaunch it is this training's newest complete checkpoint. On a first launch `auto`
        is that of the same training in an earlier run, or a ValueError if that is not clear.
        """
        session = self._join()
        if session is None:
            return None
        training = session.training
        training.note_resolve(resume)
        session.tell_how_it_resumes()
        return session.ranks.on_first(lambda: training.resolve(resume, first_rank=True))

    def step_done(self, step: int, *, loss: SupportsFloat | None = None) -> Path | None:
        """Say that `step` steps are done. Saves if that is asked for or due, and returns where.

        The step and `loss` are reported as by `jobwarden.log`.
        """
        session = self._join()
        if session is None:
            return None
        log(step=step, loss=loss)
        self._unsaved_step = step
        if not self._has_stepped:
            self._has_stepped = True
            # Requeueing such a job would never end.
            if step <= 1 and _job.is_requeued() and not session.training.resolved:
                session.link.tell("anew")
        if session.any_rank_asked():
            path = session.try_to_save(partial(self._write_checkpoint, session, step))
            if path is not None:
                session.acknowledge(path)
            return path
        due = self._every_steps is not None and step % self._every_steps == 0
        return self.save(step) if due else None

    def save(self, step: int) -> Path | None:
        """Save now, which also answers a request. Returns where, or None in a worker."""
        session = self._join()
        if session is None:
            return None
        path = self._write_checkpoint(session, step)
        session.acknowledge(path)
        return path

    def close(self) -> None:
        """Save the last step and unregister, as leaving the `with` block does."""
        if self._session is None or self._session.link.inherited:
            return
        try:
            # Even unasked: a pause can come between here and the exit, and relaunch the job.
            if self._unsaved_step is not None:
                self.save(self._unsaved_step)
            self._session.acknowledge()
        finally:
            self._leave()

    def _write_checkpoint(self, session: Session, step: int) -> Path:
        writes = self._all_ranks_write or session.ranks.is_first
        write = self._write if writes else lambda _: None
        with session.link.waiting():
            path = self._folder.save(session.ranks, session.training, int(step), write)
        self._unsaved_step = None
        # Accelerate's save_state writes one of these on each rank that calls it.
        if 0 < len(list(path.rglob("random_states_*.pkl"))) < session.ranks.count:
            session.declare_inexact("only rank 0's random state is saved; set all_ranks_write=True")
        return path

    def _join(self) -> Session | None:
        if self._session is None and not _job.is_data_worker():
            self._session = Session(self._folder.begin_training())
            self._session.link.signals.catch()
        return None if self._session is None or self._session.link.inherited else self._session

    def _leave(self) -> None:
        if self._session is not None and not self._session.link.inherited:
            session, self._session, self._unsaved_step = self._session, None, None
            session.close()
