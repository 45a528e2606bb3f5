"""The position in the data, found by reading the epoch again with the same random numbers."""

import contextlib
import random
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch

from ._lightning_hooks import is_a

RandomState = dict[str, Any]

_MOST_DRAWS = 500
_LONGEST_REREADING_S = 300


def loaders_of(loop: Any) -> list[Any]:
    return [] if loop._combined_loader is None else list(loop._combined_loader.flattened)


def is_stateful(loader: object) -> bool:
    return hasattr(loader, "state_dict") and hasattr(loader, "load_state_dict")


def samplers_of(loader: object) -> list[Any]:
    batches = getattr(loader, "batch_sampler", None)
    found = (getattr(loader, "sampler", None), batches, getattr(batches, "sampler", None))
    return [sampler for sampler in found if sampler is not None]


def generators_of(trainer: Any) -> dict[str, Any]:
    """The loaders' own generators, by names that are the same in every launch."""
    loops = {"training": trainer.fit_loop, "validation": trainer.fit_loop.epoch_loop.val_loop}
    return {
        f"{stage} {number} {part}": owner.generator
        for stage, loop in loops.items()
        for number, loader in enumerate(loaders_of(loop))
        for part, owner in enumerate([loader, *samplers_of(loader)])
        if isinstance(getattr(owner, "generator", None), torch.Generator)
    }


def random_state(trainer: Any, with_device: bool = False) -> RandomState:
    """In plain values, which can be compared."""
    generators = {"torch": torch.default_generator, **generators_of(trainer)}
    state: RandomState = {name: bytes(it.get_state().tolist()) for name, it in generators.items()}
    state["python"] = random.getstate()
    if numpy := sys.modules.get("numpy"):
        kind, key, *rest = numpy.random.get_state()
        state["numpy"] = (kind, key.tolist(), *rest)
    device = trainer.strategy.root_device
    if with_device and device.type != "cpu":
        state[device.type] = getattr(torch, device.type).get_rng_state(device)
    return state


def set_random_state(trainer: Any, state: RandomState) -> None:
    for name, generator in {"torch": torch.default_generator, **generators_of(trainer)}.items():
        if name in state:
            generator.set_state(torch.ByteTensor(list(state[name])))
    if "python" in state:
        random.setstate(state["python"])
    if "numpy" in state and (numpy := sys.modules.get("numpy")):
        numpy.random.set_state(state["numpy"])
    device = trainer.strategy.root_device
    if device.type in state:
        getattr(torch, device.type).set_rng_state(state[device.type], device)


class DataPosition:
    """Follows the pass over the training data that is under way."""

    def __init__(self, trainer: Any) -> None:
        self._trainer = trainer
        self._loop = trainer.fit_loop
        self._began_at = time.monotonic()
        self._at_beginning: RandomState = {}
        # What a fetch drew on, where the model had drawn on it since the fetch before.
        self._draws: dict[int, RandomState] = {}
        self._left_by_fetch: RandomState = {}
        self._before_fetch: RandomState = {}
        self._is_plain = False
        self._rereading = False

    @property
    def keeps_own_state(self) -> bool:
        return all(map(is_stateful, loaders_of(self._loop)))

    def begin_pass(self, saved: dict[str, Any] | None) -> None:
        """To be called just before Lightning makes the iterator."""
        if saved is not None:
            set_random_state(self._trainer, saved["at_beginning"])
        self._began_at = time.monotonic()
        self._at_beginning = random_state(self._trainer)
        self._draws, self._left_by_fetch = {}, {}
        first, *others = loaders_of(self._loop)
        self._is_plain = self.keeps_own_state or (not others and _orders_in_advance(first))

    def before_fetch(self, original: Callable[[], None]) -> None:
        fetched = self._loop._data_fetcher.fetched
        if self._rereading:
            set_random_state(self._trainer, self._draws.get(fetched, {}))
        elif (fetched == 0 or not self._is_plain) and len(self._draws) <= _MOST_DRAWS:
            self._before_fetch = random_state(self._trainer)
        original()

    def after_fetch(self, original: Callable[[], None]) -> None:
        original()
        before, self._before_fetch = self._before_fetch, {}
        for name, after in random_state(self._trainer).items() if before else ():
            if before.get(name, after) != after:
                if before[name] != self._left_by_fetch.get(name):
                    self._draws.setdefault(self._loop._data_fetcher.fetched, {})[name] = before[
                        name
                    ]
                self._left_by_fetch[name] = after

    def state(self) -> dict[str, Any]:
        fetcher = self._loop._data_fetcher
        # A loader with no length is read one batch ahead, which its own state counts as done.
        ahead = getattr(fetcher, "batches", [])
        state = {
            "at_beginning": self._at_beginning,
            "draws": self._draws,
            "taken": fetcher.fetched - len(ahead),
        }
        if self.keeps_own_state:
            state |= {"loaders": self._loop._combined_loader._state_dicts(), "ahead": ahead}
        return state

    def load_loaders(self, saved: dict[str, Any]) -> bool:
        if "loaders" not in saved or not self.keeps_own_state:
            return False
        self._loop._combined_loader.reset()
        self._loop._combined_loader._load_state_dicts(saved["loaders"])
        return True

    def go_to(self, saved: dict[str, Any], pulse: Callable[[], None]) -> None:
        fetcher = self._loop._data_fetcher
        if self.load_loaders(saved):
            fetcher.iterator = iter(self._loop._combined_loader)
            fetcher.batches, fetcher.done = saved["ahead"], False
            fetcher.fetched = saved["taken"] + len(saved["ahead"])
            return
        self._draws, self._rereading = saved["draws"], True
        with contextlib.suppress(StopIteration):  # The script may have other data by now.
            for _ in range(saved["taken"]):
                next(getattr(fetcher, "iterator_wrapper", fetcher))
                pulse()
        self._rereading = False

    def doubts(self) -> Iterator[str]:
        loaders = loaders_of(self._loop)
        stateful = [loader for loader in loaders if is_stateful(loader)]
        if self._trainer.reload_dataloaders_every_n_epochs:
            yield "the loaders are made anew as the training goes"
        if is_a(self._loop._data_fetcher, "_DataLoaderIterDataFetcher"):
            yield "training_step fetches its own batches"
        if stateful and len(loaders) > 1:
            yield "a loader with a state_dict is combined with others"
        if any(getattr(loader, "num_workers", 0) for loader in stateful):
            yield "the loader's state_dict lacks its workers' random state"
        if not all(getattr(loader, "in_order", True) for loader in loaders):
            yield "the loader's order depends on its workers' speed"
        outlasting = loaders if self._trainer.current_epoch > 0 else []
        if any(map(has_lasting_workers, outlasting + loaders_of(self._loop.epoch_loop.val_loop))):
            yield "the random state of persistent workers cannot be saved"
        if len(self._draws) > _MOST_DRAWS:
            yield "the data's order and the model draw on the same random numbers"
        # PyTorch's own seed has 64 bits, and one that a script chooses has fewer.
        subsets = any(is_a(getattr(loader, "dataset", None), "Subset") for loader in loaders)
        if subsets and torch.initial_seed() >= 2**32:
            yield "the script sets no seed, so a relaunch may split the data in another way"
        if not stateful and time.monotonic() - self._began_at > _LONGEST_REREADING_S:
            yield "a relaunch would have to read much of a long epoch again"


def has_lasting_workers(loader: object) -> bool:
    persistent = getattr(loader, "persistent_workers", False)
    return persistent and getattr(loader, "_iterator", None) is not None


def _orders_in_advance(loader: Any) -> bool:
    """PyTorch's samplers draw their whole order by the first batch."""
    return (
        isinstance(loader, torch.utils.data.DataLoader)
        and not isinstance(loader.dataset, torch.utils.data.IterableDataset)
        and all(type(it).__module__.startswith("torch.") for it in samplers_of(loader))
    )
