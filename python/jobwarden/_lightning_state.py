"""What a rank's training depends on, and Lightning leaves out of its checkpoint."""

import contextlib
import copy
import dataclasses
from collections.abc import Iterator
from typing import Any

import torch
from lightning_utilities.core.apply_func import apply_to_collection

from ._lightning_hooks import attributes, is_a, is_lightnings, lightning_module

_OF_THE_LOGGING = (
    "_callback_metrics",
    "_logged_metrics",
    "_progress_bar_metrics",
    "_first_loop_iter",
    "_current_fx",
)
_OF_A_RESULT = ("_forward_cache", "_computed", "_update_count")


def capture(trainer: Any) -> dict[str, Any]:
    model = trainer.lightning_module
    parameters = dict(model.named_parameters())
    # Only manual optimization can carry gradients past an optimizer's step.
    carrying = {} if model.automatic_optimization else parameters
    return {
        "modes": {name: part.training for name, part in model.named_modules()},
        "trainable": {name: it.requires_grad for name, it in parameters.items()},
        "gradients": {name: it.grad for name, it in carrying.items() if it.grad is not None},
        "buffers": dict(model.named_buffers()),
        "metrics": {
            name: attributes(part, (*part._defaults, "_update_count"))
            for name, part in model.named_modules()
            if is_a(part, "Metric") and hasattr(part, "_defaults")
        },
        "logging": attributes(trainer._logger_connector, _OF_THE_LOGGING),
        "results": {
            key: _capture_result(result)
            for key, result in trainer.fit_loop.epoch_loop._results.items()
            if not result.has_reset and result.meta.sync.group is None
        },
    }


def restore(trainer: Any, state: dict[str, Any]) -> None:
    model, device = trainer.lightning_module, trainer.strategy.root_device
    for name, part in model.named_modules():
        part.training = state["modes"].get(name, part.training)
        vars(part).update(_copied(state["metrics"].get(name, {}), device))
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(state["trainable"].get(name, parameter.requires_grad))
        if name in state["gradients"]:
            parameter.grad = state["gradients"][name].to(parameter.device)
    for name, buffer in model.named_buffers():
        saved = state["buffers"].get(name)
        if saved is not None and saved.shape == buffer.shape:
            buffer.data = saved.to(buffer)
    vars(trainer._logger_connector).update(_copied(state["logging"], device))
    for key, saved in state["results"].items():
        trainer.fit_loop.epoch_loop._results[key] = _restored_result(trainer, *saved).to(device)


@contextlib.contextmanager
def kept_through(trainer: Any, hook: str) -> Iterator[None]:
    """For a hook that has run before: what it sets up stays, and what it advances is put back."""
    model = trainer.lightning_module
    users = [it for it in (model, *trainer.callbacks) if not is_lightnings(getattr(it, hook))]
    owners = []
    if users:
        schedulers = [config.scheduler for config in trainer.lr_scheduler_configs]
        callbacks = [it for it in users if it is not model]
        owners = [model, *trainer.optimizers, *schedulers, *callbacks, trainer.datamodule]
    states = [(it, _copied(it.state_dict(), "cpu")) for it in owners if it is not None]
    yield
    for owner, state in states:
        if state:
            owner.load_state_dict(state)


def _copied(value: Any, device: object) -> Any:
    return apply_to_collection(value, torch.Tensor, lambda it: it.detach().to(device, copy=True))


def _capture_result(result: Any) -> tuple[Any, ...]:
    """A value given to `self.log`, with its sum over the epoch so far."""
    meta = copy.copy(result.meta)
    # Its function is a method of the strategy, which would take the whole Trainer along.
    meta._sync = dataclasses.replace(meta.sync, fn=None)
    values = attributes(result, (*result._defaults, *_OF_A_RESULT))
    return meta, result.meta.sync.fn is not None, result.is_tensor, values


def _restored_result(trainer: Any, meta: Any, reduces: bool, is_tensor: bool, values: Any) -> Any:
    meta._sync = dataclasses.replace(meta.sync, fn=trainer.strategy.reduce if reduces else None)
    results = lightning_module(trainer, "trainer.connectors.logger_connector.result")
    result = results._ResultMetric(meta, is_tensor)
    vars(result).update(values)
    if not is_tensor:
        result.value = trainer.lightning_module.get_submodule(meta.metric_attribute)
    return result
