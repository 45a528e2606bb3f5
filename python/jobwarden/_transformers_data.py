"""Whether a resumed Trainer would get the same batches from its loader."""

from __future__ import annotations

import itertools
import random
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy
import torch

_GENERATORS = (random.Random, numpy.random.Generator, numpy.random.RandomState, torch.Generator)
_PLAIN_BATCHING = ("BatchSampler", "BatchSamplerShard")
_ORDERED_BY_EPOCH = ("SeedableRandomSampler", "SequentialSampler")


def _random_state() -> object:
    of_numpy: Any = numpy.random.get_state(legacy=False)
    of_torch = torch.get_rng_state().numpy().tobytes()
    values = [numpy.asarray(it).tobytes() for it in of_numpy["state"].values()]
    return random.getstate(), values, of_torch


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, list | tuple):
        return value[:20]
    if isinstance(value, type | types.ModuleType):
        return ()
    named = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return itertools.islice(named.values(), 100)


def _hold_a_generator(*values: object) -> bool:
    for _ in range(6):
        if any(isinstance(value, _GENERATORS) for value in values):
            return True
        values = tuple({id(part): part for it in values for part in _parts_of(it)}.values())
    return False


class _WorkerWatch:
    """Runs in the loader's workers, and raises a shared flag if they draw random numbers."""

    def __init__(self, loader: Any) -> None:
        self.drew = torch.zeros((), dtype=torch.bool, device="cpu").share_memory_()
        self._start, self._collate = loader.worker_init_fn, loader.collate_fn
        self._at_start: object = None

    def start(self, worker: int) -> None:
        if self._start is not None:
            self._start(worker)
        self._at_start = _random_state()

    def collate(self, samples: object) -> object:
        batch = self._collate(samples)
        if not self.drew and _random_state() != self._at_start:
            self.drew.fill_(True)
        return batch


class DataWatch:
    """A resume skips batches without loading them, so what they drew at random is not redrawn."""

    def __init__(self, prepared_loader: Any) -> None:
        self._loader = loader = getattr(prepared_loader, "base_dataloader", prepared_loader)
        self._collate = getattr(loader, "collate_fn", None)
        self._drew = False
        self._workers: _WorkerWatch | None = None
        if self._why_order_is_lost() is None and loader.num_workers:
            self._workers = _WorkerWatch(loader)
            loader.worker_init_fn, loader.collate_fn = self._workers.start, self._workers.collate

    def fetch(self, get_batches: Callable[[], Any], first_of_epoch: bool) -> Any:
        if self._drew:
            return get_batches()
        harmless = [_random_state()]
        if first_of_epoch:
            with torch.random.fork_rng(devices=[]):
                # A loader draws one seed for each pass.
                torch.empty((), dtype=torch.int64).random_()
                harmless.append(_random_state())
        batches = get_batches()
        self._drew = _random_state() not in harmless
        return batches

    def why_inexact(self) -> str | None:
        if reason := self._why_order_is_lost():
            return reason
        drew = self._drew or (self._workers is not None and bool(self._workers.drew))
        if drew or _hold_a_generator(self._loader.dataset, self._collate):
            return "the dataset or the collator draws random numbers, which a resume would change"
        return None

    def _why_order_is_lost(self) -> str | None:
        loader = self._loader
        if not isinstance(loader, torch.utils.data.DataLoader):
            return "the Trainer cannot restore its place in this kind of loader"
        if isinstance(loader.dataset, torch.utils.data.IterableDataset):
            return "the Trainer cannot restore its place in an iterable dataset"
        sampler = loader.batch_sampler
        while type(sampler).__name__ in _PLAIN_BATCHING:
            is_shard = hasattr(sampler, "batch_sampler")
            sampler = sampler.batch_sampler if is_shard else sampler.sampler
        if type(sampler).__name__ not in _ORDERED_BY_EPOCH:
            return f"the Trainer cannot restore the order of its {type(sampler).__name__}"
        if not getattr(loader, "in_order", True):
            return "the loader's batches come in no fixed order"
        if loader.persistent_workers:
            return "the Trainer cannot restore the state of persistent workers"
        return None
