"""The checkpoints in a Trainer's `output_dir`: which are complete, and whose they are."""

from __future__ import annotations

import contextlib
import json
import re
from pathlib import Path
from typing import Any

from .checkpoint import _durable, _job, _runs
from .checkpoint._folder import checkpoints_in as pause_checkpoints_in
from .checkpoint._runs import Checkpoint

# The Trainer neither rotates this folder nor, for its underscore, pushes it to the Hub.
PAUSES = "_jobwarden"
STATE = "trainer_state.json"

_NAME = re.compile(r"checkpoint-([0-9]+)")
_NOTE = "jobwarden.json"
_OLD_MARK = "jobwarden-complete.txt"
_NO_RUN = "unclaimed"


def read_json(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or half written."""
    try:
        return dict(json.loads(path.read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError):
        return {}


def read_note(checkpoint: Path) -> dict[str, Any]:
    return read_json(checkpoint / _NOTE)


def claim(checkpoint: Path, note: dict[str, Any]) -> None:
    """Before the Trainer writes, as it deletes older checkpoints as soon as it has done so."""
    checkpoint.mkdir(parents=True, exist_ok=True)
    for stale in (checkpoint / STATE, checkpoint / _OLD_MARK, *checkpoint.glob("rng_state*.pth")):
        stale.unlink(missing_ok=True)
    _durable.write_text(checkpoint / _NOTE, json.dumps(note) + "\n")


def run_of(checkpoint: Path) -> str | None:
    """The run that wrote it, or None if it is not one to resume from."""
    # The Trainer writes its state last.
    if not read_json(checkpoint / STATE) or (checkpoint / "checkpoint-is-incomplete.txt").exists():
        return None
    if note := read_note(checkpoint):
        has_every_rank = len(list(checkpoint.glob("rng_state*.pth"))) >= len(note["unlogged_loss"])
        return str(note["run"]) if has_every_rank else None
    with contextlib.suppress(OSError, IndexError):
        return (checkpoint / _OLD_MARK).read_text(encoding="utf-8").split()[0]
    return _NO_RUN


def checkpoints_in(folder: Path) -> list[Checkpoint]:
    """`folder` is an `output_dir` or its folder of pauses. At one step, a pause's is the newer."""
    output_dir = folder.parent if folder.name == PAUSES else folder
    return pause_checkpoints_in(output_dir / PAUSES) + [
        Checkpoint(run, int(match[1]), -1, path)
        for path in output_dir.glob("checkpoint-*")
        if (match := _NAME.fullmatch(path.name)) and (run := run_of(path))
    ]


def remove_pauses_before(final: Path, pauses: Path, run: str, step: int) -> None:
    for folder in {pauses, *(it for it in _job.earlier_folders() if it.name == PAUSES)}:
        for checkpoint in pause_checkpoints_in(folder):
            if checkpoint.run == run and checkpoint.step <= step and checkpoint.path != final:
                _durable.remove_folder(checkpoint.path)


def adopt_old_records(output_dir: Path) -> None:
    """Earlier versions kept them in `output_dir` itself."""
    for path in output_dir.glob(".run-*"):
        run = path.name.removeprefix(".run-")
        if not (output_dir / PAUSES / path.name).exists():
            with contextlib.suppress(OSError):
                _runs.write_record(output_dir / PAUSES, run, _runs.read_record(output_dir, run))
