"""Agreement among the ranks of a job. Every method is a collective call."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

_T = TypeVar("_T")


class Ranks:
    """The ranks of torch.distributed's default group if there is one, else this process alone."""

    def __init__(self) -> None:
        self._distributed: Any = sys.modules.get("torch.distributed")
        self.count = 1
        self.is_first = True
        distributed = self._distributed
        if distributed and distributed.is_available() and distributed.is_initialized():
            self.count = distributed.get_world_size()
            self.is_first = distributed.get_rank() == 0
        # On the CPU, so that asking at every step does not wait for the GPU's queue to drain.
        self._group = distributed.new_group(backend="gloo") if self.count > 1 else None

    def any(self, mine: bool) -> bool:
        if self.count == 1:
            return mine
        votes = sys.modules["torch"].tensor([int(mine)], device="cpu")
        self._distributed.all_reduce(votes, group=self._group)
        return bool(votes.item())

    def wait_for_all(self) -> None:
        self.any(False)

    def gather(self, mine: _T) -> list[_T]:
        values = [mine] * self.count
        if self.count > 1:
            self._distributed.all_gather_object(values, mine, group=self._group)
        return values

    def on_each(self, action: Callable[[], object]) -> None:
        """Run this on every rank. If it fails on one, all raise, so that none waits for ever."""
        try:
            action()
        except Exception as error:
            self.gather(f"{type(error).__name__}: {error}")
            raise
        if failures := [text for text in self.gather("") if text]:
            raise RuntimeError(f"on another rank: {failures[0]}")

    def on_first(self, action: Callable[[], _T]) -> _T:
        """Run this on rank 0. All ranks wait for it, and get its result or its error."""
        outcome: Any
        try:
            outcome = action() if self.is_first else None
        except (OSError, ValueError) as error:
            self.gather(error)
            raise
        outcome = self.gather(outcome)[0]
        if isinstance(outcome, Exception):
            raise outcome
        result: _T = outcome
        return result
