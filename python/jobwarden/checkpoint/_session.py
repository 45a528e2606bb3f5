"""The ranks of a job, registered with their supervisors for the length of a training."""

from . import _job
from ._ranks import Ranks
from ._supervisor import SupervisorLink


class Session:
    """Starting one and asking it are collective calls."""

    def __init__(self, run: str) -> None:
        self.ranks = Ranks()
        if self.ranks.count == 1 and _job.launched_ranks() > 1:
            raise RuntimeError(
                f"this is one of {_job.launched_ranks()} ranks, which cannot agree on a step "
                "before torch.distributed.init_process_group() has been called"
            )
        self.link = SupervisorLink()
        address = _job.control_address() if self.link.connected else None
        everyone = self.ranks.gather((run, address))
        # Each node can have a supervisor of its own, but a checkpoint has one name.
        self.run = everyone[0][0]
        self.link.register(sum(theirs == address for _, theirs in everyone))

    def any_rank_asked(self) -> bool:
        return self.ranks.any(self.link.asked())
