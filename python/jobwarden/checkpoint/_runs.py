"""Which run a checkpoint belongs to, and which checkpoint a launch resumes from."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import _durable, _job

_log = logging.getLogger("jobwarden")

Resume = str | os.PathLike[str] | None


class Checkpoint(NamedTuple):
    """A complete checkpoint. Of two of the same run, the greater is the newer."""

    run: str
    step: int
    repeat: int
    path: Path


class RunRecord(NamedTuple):
    """What ties a run to earlier ones. Empty text stands for nothing."""

    slurm_job: str = ""
    resumed_from: str = ""
    continues_run: str = ""


def _record_path(folder: Path, run: str) -> Path:
    return folder / f".run-{run}"


def _read_record(folder: Path, run: str) -> RunRecord:
    try:
        lines = _record_path(folder, run).read_text(encoding="utf-8").splitlines()
    except (FileNotFoundError, PermissionError):
        return RunRecord()
    values = dict(line.partition("=")[::2] for line in lines)
    return RunRecord(*(values.get(field, "") for field in RunRecord._fields))


def record_run(folder: Path, run: str, origin: Path | None = None, origin_run: str = "") -> None:
    before = _read_record(folder, run)
    record = before._replace(slurm_job=_job.slurm_job() or "")
    if origin is not None:
        record = record._replace(resumed_from=str(origin), continues_run=origin_run)
    if record != before:
        folder.mkdir(parents=True, exist_ok=True)
        text = "".join(f"{field}={value}\n" for field, value in record._asdict().items())
        _durable.write_text(_record_path(folder, run), text)


def _starting_points(records: Iterable[RunRecord]) -> set[Path]:
    paths = (Path(record.resumed_from) for record in records if record.resumed_from)
    return {path for path in paths if path.exists()}


def _left_by_earlier_runs(folder: Path, checkpoints: list[Checkpoint]) -> set[Path]:
    """The newest checkpoint of each run that may be meant and that no other has continued."""
    runs = {checkpoint.run for checkpoint in checkpoints}
    runs |= {path.name.removeprefix(".run-") for path in folder.glob(".run-*")}
    records = {run: _read_record(folder, run) for run in runs}
    if _job.is_requeued():
        records = {run: it for run, it in records.items() if it.slurm_job == _job.slurm_job()}
    newest = {it.run: it.path for it in sorted(checkpoints) if it.run in records}
    if not newest and _job.is_requeued():
        return _starting_points(records.values())
    continued: set[str] = set()
    for run in newest:
        # Through the records, because the checkpoints of a run in between may have been deleted.
        while (run := records.get(run, RunRecord()).continues_run) and run not in continued:
            continued.add(run)
    return {path for run, path in newest.items() if run not in continued}


def _automatic(folder: Path, run: str, checkpoints: list[Checkpoint], speak: bool) -> Path | None:
    if own := [checkpoint for checkpoint in checkpoints if checkpoint.run == run]:
        return max(own).path
    if started_from := _starting_points([_read_record(folder, run)]):
        return started_from.pop()
    # A relaunch asks for this run's work, which it can tell only by the control address.
    is_relaunch = _job.attempt() > 0 and _job.control_address() is not None
    may_continue_another = not is_relaunch or _job.began_with_a_resume() or _job.is_requeued()
    found = sorted(_left_by_earlier_runs(folder, checkpoints)) if may_continue_another else []
    if len(found) > 1:
        raise ValueError(
            f"{folder} holds checkpoints of several runs, so 'auto' could mean any of them; "
            f"resume from one by its path: {', '.join(map(str, found))}"
        )
    if speak and found:
        _log.warning("jobwarden: resuming from %s, which an earlier run saved", found[0])
    elif speak:
        _log.warning("jobwarden: %s has no checkpoint of this run; starting from zero", folder)
    return found[0] if found else None


def resolve(
    resume: Resume, folder: Path, run: str, checkpoints: list[Checkpoint], *, first_rank: bool
) -> Path | None:
    """The checkpoint to load. Only the first rank warns, and records the choice."""
    chosen: Path | None = None
    if resume == "auto":
        chosen = _automatic(folder, run, checkpoints, first_rank)
    elif resume:
        chosen = Path(resume).resolve()
        if not chosen.exists():
            raise FileNotFoundError(f"there is no checkpoint {chosen} to resume from")
    if first_rank:
        # A relaunch replaces the path by `auto`, perhaps before this run has saved anything.
        owners = (it.run for it in checkpoints if chosen and chosen.is_relative_to(it.path))
        owner = next(owners, "")
        record_run(folder, run, None if owner == run else chosen, owner)
    return chosen


def warn_if_relaunched() -> None:
    """For a training that begins with no resume having been asked for."""
    if _job.attempt() > 0:
        _log.warning(
            "jobwarden: the job was relaunched after a pause but not asked to resume, so it starts "
            "from zero; pass the value of --resume-from-checkpoint to resolve(), and have wrapper "
            'scripts pass on "$@"'
        )
