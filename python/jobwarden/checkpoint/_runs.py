"""The records that say which training a checkpoint belongs to, and what `auto` may continue."""

import collections
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import _durable, _job
from ._identity import Identity

_RUN_ID_LENGTH = 12


class Checkpoint(NamedTuple):
    """A complete checkpoint. Of two of the same training, the greater is the newer."""

    run: str
    step: int
    repeat: int
    path: Path


class RunRecord(NamedTuple):
    """One training of one run. Empty text stands for nothing."""

    slurm_job: str = ""
    resumed_from: str = ""
    continues_run: str = ""
    arguments: str = ""
    recipe: str = ""
    loops: str = ""
    place: str = ""
    left: str = ""  # The script has gone on past it.
    slurm_task: str = ""  # If it had the training to itself, as in a sweep.

    def is_of(self, identity: Identity) -> bool:
        return (self.recipe, self.place) == (identity.recipe, identity.place)


def read_record(folder: Path, run: str) -> RunRecord:
    try:
        lines = (folder / f".run-{run}").read_text(encoding="utf-8").splitlines()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return RunRecord()
    values = dict(line.partition("=")[::2] for line in lines)
    return RunRecord(*(values.get(field, "") for field in RunRecord._fields))


def write_record(folder: Path, run: str, record: RunRecord) -> None:
    if record != read_record(folder, run):
        folder.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{field}={value}\n" for field, value in record._asdict().items())
        _durable.write_text(folder / f".run-{run}", text)


def read_records(folder: Path, checkpoints: list[Checkpoint]) -> dict[str, RunRecord]:
    runs = {checkpoint.run for checkpoint in checkpoints}
    runs |= {path.name.removeprefix(".run-") for path in folder.glob(".run-*")}
    return {run: read_record(folder, run) for run in runs}


def starting_points(records: Iterable[RunRecord]) -> set[Path]:
    paths = (Path(record.resumed_from) for record in records if record.resumed_from)
    return {path for path in paths if path.exists()}


def same_training(
    records: dict[str, RunRecord], identity: Identity, *, is_first: bool, unknown_too: bool
) -> dict[str, RunRecord]:
    """Those with the very same arguments if there are any, and else those of another length."""
    runs = collections.Counter(run[:_RUN_ID_LENGTH] for run in records)

    def was_alone(run: str, record: RunRecord) -> bool:
        """A run's only training is known without its call, which an edit may have changed."""
        is_like = (record.recipe, record.loops) == (identity.recipe, identity.loops)
        return is_first and is_like and runs[run] == 1

    alike = {
        run: record
        for run, record in records.items()
        if (record.is_of(identity) or was_alone(run, record) or (unknown_too and not record.recipe))
        and (not _job.is_requeued() or record.slurm_job == _job.slurm_job())
        and not (record.slurm_task and _job.slurm_task() not in ("", record.slurm_task))
    }
    return {run: it for run, it in alike.items() if it.arguments == identity.arguments} or alike


def left_by(
    chosen: dict[str, RunRecord], records: dict[str, RunRecord], checkpoints: list[Checkpoint]
) -> list[Path]:
    """The newest checkpoint of each chosen run that no other of them has continued."""
    newest = {it.run: it.path for it in sorted(checkpoints) if it.run in chosen}
    if not newest:
        return sorted(starting_points(chosen.values()))
    continued: set[str] = set()
    for run in newest:
        # Through the records, because the checkpoints of a run in between may have been deleted.
        while (run := records.get(run, RunRecord()).continues_run) and run not in continued:
            continued.add(run)
    return sorted(path for run, path in newest.items() if run not in continued)
