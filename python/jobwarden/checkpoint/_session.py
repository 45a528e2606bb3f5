"""The ranks of a job, registered with their supervisors for the length of a training."""

import contextlib
import logging
from collections.abc import Callable
from pathlib import Path

from . import _identity, _job, _last_words
from ._ranks import Ranks
from ._supervisor import SupervisorLink
from ._training import Training

_log = logging.getLogger("jobwarden")


def _group_of(addresses: set[str | None]) -> str:
    """How many supervisors the ranks have, and a name for them. Empty if a rank has none."""
    known = sorted(address for address in addresses if address)
    return f"{len(known)} {_identity.digest(*known)}" if len(known) == len(addresses) else ""


class Session:
    """Starting one, asking it and saving through it are collective calls."""

    def __init__(self, training: Training) -> None:
        self.training = training
        self.ranks = Ranks()
        if self.ranks.count == 1 and _job.launched_ranks() > 1:
            raise RuntimeError(
                f"this is one of {_job.launched_ranks()} ranks, which cannot agree on a step "
                "before torch.distributed.init_process_group() has been called"
            )
        self.link = SupervisorLink()
        address = _job.control_address() if self.link.connected else None
        everyone = self.ranks.gather((training.id, address, _job.slurm_task()))
        # Each node can have a supervisor of its own, but a checkpoint has one name.
        training.id = everyone[0][0]
        here = sum(theirs == address for _, theirs, _ in everyone)
        # The tasks of a sweep can have the same command line, and differ only in their number.
        if _job.slurm_task() and len({task for *_, task in everyone}) == 1:
            training.slurm_task = _job.slurm_task()
            if training.resolved and self.ranks.is_first:
                with contextlib.suppress(OSError):
                    training.record()
        self.link.tell("register", str(here))
        self._is_apart = here < self.ranks.count
        if self._is_apart:
            self.link.tell("apart", _group_of({theirs for _, theirs, _ in everyone}))
        if _last_words.offer_stacks():
            self.link.tell("stacks", str(_last_words.STACKS_SIGNAL))
        if not training.is_first:
            self.declare_inexact("a relaunch would go through the run's other trainings again")
        self.tell_how_it_resumes()

    def tell_how_it_resumes(self) -> None:
        if self.training.resolved:
            self.link.tell("resumes", "as-typed" if self.training.takes_no_option else "as-asked")

    def declare_inexact(self, reason: str) -> None:
        """From now on, `--on-hot auto` freezes this launch after a save and does not kill it."""
        self.link.declare_inexact(reason)

    def any_rank_asked(self) -> bool:
        return self.ranks.any(self.link.asked())

    def try_to_save(self, save: Callable[[], Path | None]) -> Path | None:
        """For a save that was asked for: the training must outlive its failure."""
        try:
            return save()
        except Exception as error:
            self.refuse(error)
            return None

    def refuse(self, error: Exception) -> None:
        _log.warning("jobwarden: the checkpoint could not be saved", exc_info=error)
        self.link.refuse(f"{type(error).__name__}: {error}")

    def close(self) -> None:
        try:
            if self.ranks.is_first:
                self.training.note_left()
        finally:
            self.link.close()

    def acknowledge(self, checkpoint: Path | None = None) -> None:
        """The work is on disk. If a signal has been waiting for that, the process may end here."""
        if checkpoint is not None:
            self.link.tell("checkpoint", str(checkpoint))
        if not self.training.resolved:
            self.declare_inexact("the script does not call resolve()")
        elif self.training.takes_no_option and not self.link.connected:
            self.declare_inexact("the script takes no resume option and has no control socket")
        # A rank that was not asked may still be restarted with one that was.
        if self.link.connected and (self.link.asked() or self._is_apart):
            self.link.tell_files(_job.module_files())
        self.link.acknowledge()
