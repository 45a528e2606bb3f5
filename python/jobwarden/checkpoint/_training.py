"""One training of a run, and the checkpoint that it resumes from."""

import contextlib
import enum
import logging
import os
from collections.abc import Callable
from pathlib import Path

from . import _identity, _job, _runs
from ._runs import Checkpoint

_log = logging.getLogger("jobwarden")


class NoValue(enum.Enum):
    """The script takes no resume option at all, which None does not say."""

    NO_VALUE = enum.auto()


NO_VALUE = NoValue.NO_VALUE
Resume = str | os.PathLike[str] | NoValue | None


class Training:
    """A fold, a trial or a stage. Its id is the same in every launch of a run."""

    def __init__(self, folder: Path, checkpoints_in: Callable[[Path], list[Checkpoint]]) -> None:
        self.folder = folder
        self._checkpoints_in = checkpoints_in
        self._identity, self.is_first = _identity.identify()
        self._run = _job.run_id()
        # A script may name its folder after the time of its launch, as Hydra does.
        self._folders = list(dict.fromkeys([folder, *_job.earlier_folders()]))
        self.id = self._choose_id()
        self._origin = ("", "")
        self.slurm_task = ""
        self.resolved = False
        self.takes_no_option = False

    def resolve(self, resume: Resume, *, first_rank: bool) -> Path | None:
        """The checkpoint to load. Only the first rank warns, and records the choice."""
        chosen = self._choose(None if resume is NO_VALUE else resume, first_rank)
        if first_rank:
            saved = self._checkpoints_in(self.folder)
            owner = next((it.run for it in saved if chosen and chosen.is_relative_to(it.path)), "")
            if chosen and owner != self.id:
                self._origin = (str(chosen), owner)
            # A folder that cannot be written must not stop the training.
            with contextlib.suppress(OSError):
                self.record()
        return chosen

    def note_resolve(self, resume: Resume) -> None:
        """To be called on every rank."""
        self.resolved, self.takes_no_option = True, resume is NO_VALUE

    def record(self) -> None:
        record = _runs.read_record(self.folder, self.id)
        record = record._replace(slurm_job=_job.slurm_job() or "", **self._identity._asdict())
        record = record._replace(slurm_task=self.slurm_task)
        if self._origin[0]:
            record = record._replace(resumed_from=self._origin[0], continues_run=self._origin[1])
        _runs.write_record(self.folder, self.id, record)

    def note_left(self) -> None:
        record = _runs.read_record(self.folder, self.id)
        if record.recipe:
            with contextlib.suppress(OSError):
                _runs.write_record(self.folder, self.id, record._replace(left="yes"))

    def _choose_id(self) -> str:
        later = self._run + _identity.digest(self._identity.recipe, self._identity.place)[:8]
        if self._records_of(later):
            return later
        first = self._records_of(self._run)
        if any(record.is_of(self._identity) for record in first):
            return self._run
        # Its arguments may have the time in them, but a relaunch cannot skip an unfinished one.
        is_past_first = any(record.left for record in first)
        return self._run if self.is_first and not is_past_first else later

    def _records_of(self, run: str) -> list[_runs.RunRecord]:
        records = (_runs.read_record(folder, run) for folder in self._folders)
        return [record for record in records if record.recipe]

    def _own_checkpoints(self) -> list[Checkpoint]:
        saved = (it for folder in self._folders for it in self._checkpoints_in(folder))
        return [checkpoint for checkpoint in saved if checkpoint.run == self.id]

    def _choose(self, resume: str | os.PathLike[str] | None, speak: bool) -> Path | None:
        is_relaunch = _job.attempt() > 0
        if resume == "auto" or (not resume and (is_relaunch or _job.began_with_a_resume())):
            return self._automatic(speak)
        if not resume:
            return None
        named, own = Path(resume).resolve(), self._own_checkpoints()
        # The path is where the run began, or else it is that of another of its trainings.
        if is_relaunch and own and not any(named.is_relative_to(it.path) for it in own):
            return max(own).path
        if not own and not self.is_first and named == _job.filled_in_checkpoint():
            return self._automatic(speak)
        if not named.exists():
            raise FileNotFoundError(f"there is no checkpoint {named} to resume from")
        return named

    def _automatic(self, speak: bool) -> Path | None:
        if own := self._own_checkpoints():
            return max(own).path
        if started_from := _runs.starting_points(self._records_of(self.id)):
            return started_from.pop()
        if (typed := _job.typed_checkpoint()) and typed.exists():
            return typed
        # A relaunch asks for this run's work, which it can tell only by the control address.
        only_own = _job.attempt() > 0 and _job.control_address() is not None
        found = None
        if not only_own or _job.began_with_a_resume() or _job.is_requeued():
            found = self._left_by_earlier_run()
        if speak and found:
            _log.warning("jobwarden: resuming from %s, which an earlier run saved", found)
        elif speak and (self.is_first or _job.began_with_a_resume()):
            _log.warning(
                "jobwarden: %s has no checkpoint of this training; starting from zero", self.folder
            )
        return found

    def _left_by_earlier_run(self) -> Path | None:
        saved = self._checkpoints_in(self.folder)
        records = _runs.read_records(self.folder, saved)
        earlier = {run: it for run, it in records.items() if not run.startswith(self._run)}
        # A checkpoint with no record of its training had a folder to itself.
        alone_here = self.is_first or (
            _job.control_address() is not None and set(records) - set(earlier) <= {self.id}
        )
        same = _runs.same_training(
            earlier, self._identity, is_first=self.is_first, unknown_too=alone_here
        )
        found = _runs.left_by(same, records, saved)
        if len(found) > 1:
            raise ValueError(
                f"{self.folder} holds checkpoints of several runs, so 'auto' could mean any of "
                f"them; resume from one by its path: {', '.join(map(str, found))}"
            )
        is_new_here = not same and not any(
            record.recipe == self._identity.recipe for record in earlier.values()
        )
        others = _runs.left_by(earlier, records, saved)
        if is_new_here and others and self.is_first and not _job.is_requeued():
            raise ValueError(
                f"the checkpoints in {self.folder} are of runs with other arguments; leave out the "
                f"resume to start from zero, or resume by the path: {', '.join(map(str, others))}"
            )
        return found[0] if found else None
