"""Checkpoints for a training loop that the user writes."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from . import _job, _runs
from ._folder import CheckpointFolder, require_positive
from ._session import Session


class Checkpointer:
    """Saves when the supervisor asks, at the same step on every rank, and acknowledges.

    Use it as a context manager. Under torch.distributed, do so between `init_process_group` and
    `destroy_process_group`, and make the same calls on every rank. It works without a supervisor
    too, and does nothing in a DataLoader worker.

    Args:
        save: Writes the training state into the empty folder that it is given.
        folder: Where checkpoints go. By default, the supervisor's `--checkpoint-dir`.
        keep: How many of this run's checkpoints stay.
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
        self._run = _job.run_id()
        self._session: Session | None = None
        self._unsaved_step: int | None = None
        self._resume_checked = False

    def __enter__(self) -> Checkpointer:
        self._join()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None:
            self.close()
        else:
            # No save: the state may be half updated, and the other ranks are not waiting for one.
            self._leave()

    def resolve(self, resume: str | os.PathLike[str] | None) -> Path | None:
        """Turn the value of `--resume-from-checkpoint` into the folder to load, or None.

        `auto` is this run's newest complete checkpoint. On a first launch it is that of the
        earlier run in the folder, with a warning, or a ValueError if there are several.
        """
        session = self._join()
        if session is None:
            return None
        self._resume_checked = self._resume_checked or bool(resume)
        folder, run = self._folder, session.run
        return session.ranks.on_first(
            lambda: _runs.resolve(resume, folder.path, run, folder.checkpoints(), first_rank=True)
        )

    def step_done(self, step: int) -> Path | None:
        """Say that `step` steps are done. Saves if that is asked for or due, and returns where."""
        session = self._join()
        if session is None:
            return None
        if not self._resume_checked and session.ranks.is_first:
            _runs.warn_if_relaunched()
        self._resume_checked = True
        self._unsaved_step = step
        due = self._every_steps is not None and step % self._every_steps == 0
        return self.save(step) if due or session.any_rank_asked() else None

    def save(self, step: int) -> Path | None:
        """Save now, which also answers a request. Returns where, or None in a worker."""
        session = self._join()
        if session is None:
            return None
        writes = self._all_ranks_write or session.ranks.is_first
        path = self._folder.save(
            session.ranks, session.run, int(step), self._write if writes else lambda _: None
        )
        self._unsaved_step = None
        session.link.acknowledge()
        return path

    def close(self) -> None:
        """Save the last step and unregister, as leaving the `with` block does."""
        if self._session is None or self._session.link.inherited:
            return
        try:
            # Even unasked: a pause can come between here and the exit, and relaunch the job.
            if self._unsaved_step is not None:
                self.save(self._unsaved_step)
            self._session.link.acknowledge()
        finally:
            self._leave()

    def _join(self) -> Session | None:
        if self._session is None and not _job.is_data_worker():
            self._session = Session(self._run)
            self._session.link.catch_signal()
        return None if self._session is None or self._session.link.inherited else self._session

    def _leave(self) -> None:
        if self._session is not None and not self._session.link.inherited:
            self._session.link.close()
            self._session = None
