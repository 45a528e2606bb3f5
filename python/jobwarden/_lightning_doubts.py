"""What in a Lightning training no checkpoint brings back."""

import contextlib
import itertools
import logging
import numbers
import random
import types
from collections import deque
from collections.abc import Iterator
from typing import Any

import torch

from . import _lightning_data as data
from . import _lightning_logs as logs
from ._lightning_hooks import is_a, is_lightnings, lightning_module

_TESTED_VERSION = "2.6."
_STRATEGIES = ("SingleDeviceStrategy", "DDPStrategy")
_UNRESTORED_CALLBACKS = (
    "BaseFinetuning",
    "BatchSizeFinder",
    "LearningRateFinder",
    "ModelPruning",
    "SpikeDetection",
    "StochasticWeightAveraging",
)
_RESTORED_APART = ("Trainer", "Logger", "Callback", "Optimizer", "LRScheduler", "Metric")
_ITEMS_COMPARED = 16


def about_the_setup(trainer: Any) -> Iterator[str]:
    version = lightning_module(trainer, "trainer.trainer").pl.__version__
    if not version.startswith(_TESTED_VERSION):
        yield f"resuming is untested with Lightning {version}"
    strategy = trainer.strategy
    if type(strategy).__name__ not in _STRATEGIES or getattr(strategy, "_ddp_comm_state", None):
        yield f"resuming is untested with this {type(strategy).__name__}"
    for callback in trainer.callbacks:
        if is_a(callback, *_UNRESTORED_CALLBACKS):
            yield f"{type(callback).__name__} does not resume as it was"
    for logger in trainer.loggers:
        if not logs.can_continue(logger) and not is_a(logger, "DummyLogger"):
            yield f"{type(logger).__name__} would begin a new log"
    if any(it.meta.sync.group is not None for it in trainer.fit_loop.epoch_loop._results.values()):
        yield "a value is logged over a process group of its own"


class Attributes:
    """Notices state that the script keeps in plain attributes, by a sample of their values."""

    def __init__(self, trainer: Any) -> None:
        self._trainer = trainer
        self._at_start = self._sample()

    def doubts(self) -> Iterator[str]:
        for (path, name), sample in self._sample().items():
            # A loader that Lightning has made since has nothing to be compared with.
            if (path, "") in self._at_start and sample != self._at_start.get((path, name)):
                yield f"{name} changes and is in no checkpoint"

    def _sample(self) -> dict[tuple[str, str], object]:
        model = self._trainer.lightning_module
        restored = [*model.modules(), *model.parameters(), *model.buffers()]
        skipped = set(map(id, [*restored, *data.generators_of(self._trainer).values()]))
        samples: dict[tuple[str, str], object] = {}
        for path, owner, inherited in self._owners():
            samples[path, ""] = None
            for name, value in _fields(owner).items():
                # An object of the script's that cannot be looked into must not end the training.
                with contextlib.suppress(Exception):
                    if name not in inherited:
                        samples[path, f"{type(owner).__name__}.{name}"] = _sample(value, skipped, 4)
        return samples

    def _owners(self) -> Iterator[tuple[str, object, set[str]]]:
        """An object that saves state of its own is trusted to save all of it."""
        trainer, model = self._trainer, self._trainer.lightning_module
        of_any_module = set(vars(lightning_module(trainer, "core.module").LightningModule()))
        for path, part in model.named_modules() if is_lightnings(model.on_save_checkpoint) else ():
            saves = type(part).get_extra_state is not torch.nn.Module.get_extra_state
            if not (saves or is_a(part, "Metric") or type(part).__module__.startswith("torch")):
                yield f"module {path}", part, of_any_module
        for number, helper in enumerate([*trainer.callbacks, trainer.datamodule]):
            if helper is None or is_lightnings(type(helper)):
                continue
            if is_a(helper, "ProgressBar", "ModelCheckpoint", "CheckpointCallback"):
                continue
            if all(map(is_lightnings, (helper.state_dict, helper.on_save_checkpoint))):
                yield f"helper {number}", helper, set()
        loops = (trainer.fit_loop, trainer.fit_loop.epoch_loop.val_loop)
        for loader in itertools.chain(*map(data.loaders_of, loops)):
            parts = [loader]
            if isinstance(loader, torch.utils.data.DataLoader):
                parts = [loader.dataset, loader.collate_fn, *data.samplers_of(loader)]
            for part in () if data.is_stateful(loader) else parts:
                yield f"data {id(part)}", part, set()


def _fields(owner: object) -> dict[str, object]:
    # These are set again at each epoch's start.
    of_the_epoch = ("epoch", "_epoch") if hasattr(owner, "set_epoch") else ("_sampler_list",)
    fields = getattr(owner, "__dict__", {})
    return {name: value for name, value in fields.items() if name not in of_the_epoch}


def _sample(value: Any, skipped: set[int], depth: int) -> object:
    if isinstance(value, str | bytes | numbers.Number):
        return hash(value) if value == value else "nan"
    # DDP leaves `forward` behind as an attribute.
    unwatched = isinstance(value, type | types.ModuleType | types.MethodType | logging.Logger)
    if depth < 0 or unwatched or id(value) in skipped or is_a(value, *_RESTORED_APART):
        return None
    if (state := _state_of_generator(value)) is not None:
        return repr(state)
    if isinstance(value, torch.Tensor) or is_a(value, "ndarray"):
        corner = value[(*[slice(3)] * value.ndim, ...)]
        return value.shape, repr(corner.tolist())
    if isinstance(value, torch.utils.data.DataLoader):
        value = [value.dataset]
    if not isinstance(value, dict | list | tuple | set | deque):
        return [_sample(it, skipped, depth - 1) for it in _fields(value).values()] or None
    items = itertools.islice(value.values() if isinstance(value, dict) else value, _ITEMS_COMPARED)
    return len(value), [_sample(item, skipped, depth - 1) for item in items]


def _state_of_generator(value: Any) -> object:
    if isinstance(value, random.Random):
        return value.getstate()
    if isinstance(value, torch.Generator):
        return value.get_state().tolist()
    if is_a(value, "RandomState"):
        return value.get_state()
    return (
        value.bit_generator.state if type(value).__module__ == "numpy.random._generator" else None
    )
