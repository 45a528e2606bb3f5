"""The files of a checkpoint: Lightning's own, and each rank's position beside it."""

import os
import re
from pathlib import Path
from typing import Any

import torch

from ._lightning_hooks import is_a, lightning_module

FILE_NAME = "lightning.ckpt"
# In a checkpoint that Lightning writes by itself, this names the last of ours before it.
FOLLOWS = "jobwarden_follows"

_FOLDER_NAME = re.compile(r"step-([0-9]+)-([0-9A-Za-z]+)(\.[0-9]+)?")


def training_of(path: Path | None) -> str | None:
    """The id in the name of a checkpoint that this user's callback wrote; else None.

    Only such a file is unpickled without limits, as another could run any code.
    """
    if path is None or path.name != FILE_NAME or not path.exists():
        return None
    match = _FOLDER_NAME.fullmatch(path.parent.name)
    return match[2] if match and path.stat().st_uid == os.geteuid() else None


def write_checkpoint(trainer: Any, folder: Path) -> None:
    # Not `save_checkpoint`, whose barrier would hold the other ranks for ever if one fails.
    checkpoint = trainer._checkpoint_connector.dump_checkpoint(False)
    strategy = trainer.strategy
    if not _writes_plainly(trainer):
        strategy.save_checkpoint(checkpoint, folder / FILE_NAME)
    elif trainer.is_global_zero:
        # Lightning would go through /tmp, and after a failure lose the loggers' later writes.
        torch.save(checkpoint, folder / FILE_NAME)
    # AsyncCheckpointIO returns before its files exist; its teardown waits for the writing.
    strategy.checkpoint_io.teardown()


def write_position(trainer: Any, folder: Path, position: dict[str, Any]) -> None:
    torch.save(position, folder / _position_name(trainer))


def read_position(trainer: Any, path: Path | None) -> dict[str, Any] | None:
    """None for a checkpoint without positions, or with those of another number of ranks."""
    if path is None or training_of(path) is None:
        return None
    file = path.with_name(_position_name(trainer))
    if not file.exists() or file.stat().st_uid != os.geteuid():
        return None
    position: dict[str, Any] = torch.load(file, map_location="cpu", weights_only=False)
    return position


def later_requeue_checkpoint(trainer: Any, ours: Path | None) -> Path | None:
    """Lightning's `hpc_ckpt`, if the same training wrote it after ours and at a later step."""
    found = trainer._checkpoint_connector._hpc_resume_path
    name = _FOLDER_NAME.fullmatch(ours.parent.name) if ours else None
    if ours is None or name is None or found is None or not os.path.isfile(found):
        return None
    status = os.stat(found)
    if status.st_uid != os.geteuid() or status.st_mtime < ours.stat().st_mtime:
        return None
    checkpoint = torch.load(found, map_location="cpu", weights_only=False, mmap=True)
    is_later = checkpoint.get(FOLLOWS) == str(ours) and checkpoint["global_step"] > int(name[1])
    return Path(found) if is_later else None


def _position_name(trainer: Any) -> str:
    return f"position-{trainer.global_rank}-of-{trainer.world_size}.pt"


def _writes_plainly(trainer: Any) -> bool:
    writer = trainer.strategy.checkpoint_io
    if is_a(writer, "AsyncCheckpointIO"):
        writer = writer.checkpoint_io
    usual = lightning_module(trainer, "strategies").Strategy.save_checkpoint
    is_usual = type(trainer.strategy).save_checkpoint is usual
    return is_usual and type(writer).__name__ == "TorchCheckpointIO"
