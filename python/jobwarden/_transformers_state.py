"""The state that a Trainer's own resume leaves out: put back, or else named as lost."""

from __future__ import annotations

import functools
import os
import types
from pathlib import Path
from typing import Any

import safetensors
import torch
from transformers import EarlyStoppingCallback, Trainer
from transformers.trainer_callback import ExportableState

from . import _transformers_folder as folders

# What no checkpoint holds, each with its name. It is lost only if it has changed.
Unsaved = list[tuple[str, object]]

_LOOP = (
    "_inner_training_loop",
    "_run_epoch",
    "get_batch_samples",
    "training_step",
    "_prepare_inputs",
)
_CONSTANT = (str, int, float, os.PathLike, types.NoneType, types.FunctionType, Trainer)


@functools.cache
def allow_loading_onto_numbered_cpu() -> None:
    """Ranks on the CPU have the device `cpu:0`, onto which `torch.load` refuses to restore."""
    torch.serialization.register_package(
        1000, lambda _: None, lambda storage, place: storage if place.startswith("cpu:") else None
    )


def make_note(trainer: Any, run: str, unlogged_loss: list[float]) -> dict[str, Any]:
    return {
        "run": run,
        "working_folder": os.getcwd(),
        "last_logged_step": trainer._globalstep_last_logged,
        "logged_loss": trainer._total_loss_scalar,
        "unlogged_loss": unlogged_loss,
    }


def restore_from_note(trainer: Any, checkpoint: Path) -> float:
    """Returns the loss since the last log where that is a local of the loop, before version 5."""
    note = folders.read_note(checkpoint)
    if not note:
        return 0.0
    best = folders.read_json(checkpoint / folders.STATE).get("best_model_checkpoint")
    if best and note["working_folder"] != os.getcwd():
        best = os.path.join(note["working_folder"], best)
        if os.path.isdir(best):
            trainer.state.best_model_checkpoint = best
    trainer._globalstep_last_logged = note["last_logged_step"]
    trainer._total_loss_scalar = note["logged_loss"]
    losses = note["unlogged_loss"]
    loss = float(losses[trainer.args.process_index % len(losses)])
    if not hasattr(trainer, "_tr_loss"):
        return loss
    trainer._tr_loss += loss
    return 0.0


def restore_callbacks(trainer: Any) -> None:
    """In place, unlike `restore_callback_states_from_checkpoint`: the script may refer to them."""
    for name, saved in trainer.state.stateful_callbacks.items():
        alike = [it for it in trainer.callback_handler.callbacks if type(it).__name__ == name]
        # For several of one class, each save appends to a list.
        states = saved if isinstance(saved, list) else [saved]
        for callback, state in zip(reversed(alike), reversed(states), strict=False):
            for attribute, value in state.get("attributes", {}).items():
                setattr(callback, attribute, value)


def had_finished(trainer: Any, checkpoint: Path, run: str) -> bool:
    state = trainer.state
    control = state.stateful_callbacks.get("TrainerControl", {}).get("args", {})
    # Another run may have been stopped by a time limit, to be continued.
    stopped = control.get("should_training_stop") and folders.run_of(checkpoint) == run
    out_of_patience = any(
        it.early_stopping_patience_counter >= max(it.early_stopping_patience, 1)
        for it in trainer.callback_handler.callbacks
        if isinstance(it, EarlyStoppingCallback)
    )
    return bool(state.global_step >= state.max_steps or stopped or out_of_patience)


def _snapshot(value: object, depth: int = 4) -> object:
    """Equal to a later one only if the value is known not to have changed."""
    if isinstance(value, _CONSTANT):
        return value
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set) and depth > 0:
        return [_snapshot(item, depth - 1) for item in value]
    return object()


def unsaved_state(trainer: Any) -> Unsaved:
    found: Unsaved = [
        ("the choice of frozen weights", [it.requires_grad for it in trainer.model.parameters()])
    ]
    for it in trainer.callback_handler.callbacks:
        if not type(it).__module__.startswith(("transformers.", "jobwarden.")):
            state = it.state().get("args") if isinstance(it, ExportableState) else vars(it)
            found.append((f"the state of the callback {type(it).__name__}", _snapshot(state)))
    return found


def why_inexact(trainer: Any, checkpoint: Path, unsaved_at_first: Unsaved) -> str | None:
    if trainer.args.ignore_data_skip:
        return "with ignore_data_skip, a resume would repeat data"
    if trainer.is_deepspeed_enabled or trainer.is_fsdp_enabled or trainer.args.n_gpu > 1:
        return "a resume is not known to be exact with DeepSpeed, FSDP or DataParallel"
    for name in _LOOP:
        if getattr(type(trainer), name, None) is not getattr(Trainer, name, None):
            return f"{type(trainer).__name__} has its own {name}, whose state may not be saved"
    for name, state in unsaved_state(trainer):
        if (name, state) not in unsaved_at_first:
            return f"{name} is not saved"
    if not _loads_by_name(trainer.model, checkpoint):
        return "the checkpoint holds an adapter or renamed weights, which may not all be restored"
    return None


def _loads_by_name(model: Any, checkpoint: Path) -> bool:
    """The Trainer passes over weights whose names the model does not have."""
    saved: set[str] = set()
    for path in checkpoint.glob("model*.safetensors"):
        with safetensors.safe_open(path, "pt") as weights:
            saved.update(weights.keys())
    if not saved:
        return any(checkpoint.glob("pytorch_model*.bin"))
    return saved <= set(model.state_dict())
