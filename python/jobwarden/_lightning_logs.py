"""A resumed training goes on in the folders of its loggers and of ModelCheckpoint."""

import contextlib
import csv
import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._lightning_hooks import Hooks, attributes, is_a

_FOLDERS_OF_A_LOGGER = ("_root_dir", "_save_dir")
_PATHS = ("best_model_path", "kth_best_model_path", "last_model_path", "_last_checkpoint_saved")
_SCORES = ("best_k_models", "best_model_score", "kth_value", "current_score")
_TURNS = ("_last_global_step_saved", "_defer_save_until_validation")


def can_continue(logger: Any) -> bool:
    return is_a(logger, "CSVLogger", "TensorBoardLogger") and "://" not in str(logger.root_dir)


def capture(trainer: Any) -> dict[str, Any]:
    """Also flushes the loggers, as a kill may follow."""
    return {
        "cwd": os.getcwd(),
        "loggers": [_capture(logger) for logger in filter(can_continue, trainer.loggers)],
        "models": {
            it.state_key: attributes(it, ("dirpath", *_PATHS, *_SCORES, *_TURNS))
            for it in _model_checkpoints(trainer)
        },
        "model_files": _model_files(trainer),
    }


def restore_folders(trainer: Any, saved: dict[str, Any], rewind: bool) -> None:
    """Must come before ModelCheckpoint's `setup`. With `rewind`, later rows are dropped."""
    for logger, state in zip(filter(can_continue, trainer.loggers), saved["loggers"], strict=False):
        if trainer.is_global_zero:
            _close(logger)
        logger._version = state["version"]
        vars(logger).update({name: _found(saved, it) for name, it in state["folders"].items()})
        if trainer.is_global_zero and is_a(logger, "CSVLogger"):
            _reopen_table(logger, state["table"], rewind)
        for callback in trainer.callbacks:
            if is_a(callback, "SaveConfigCallback"):  # It refuses a folder that has its file.
                callback.already_saved |= Path(logger.log_dir, callback.config_filename).exists()
    for callback in _model_checkpoints(trainer):
        if state := saved["models"].get(callback.state_key):
            callback.dirpath = _found(saved, state["dirpath"])


def restore_best_models(trainer: Any, saved: dict[str, Any]) -> None:
    for callback in _model_checkpoints(trainer):
        if state := saved["models"].get(callback.state_key):
            vars(callback).update(state)
            vars(callback).update({it: _found(saved, state[it]) for it in ("dirpath", *_PATHS)})
            scores = state["best_k_models"].items()
            callback.best_k_models = {_found(saved, path): score for path, score in scores}


def rewrite_later_models(trainer: Any, saved: dict[str, Any], hooks: Hooks) -> None:
    """Steps after the checkpoint are taken again, so their files are replaced and not doubled."""
    later = trainer.strategy.broadcast(_model_files(trainer) - saved["model_files"])

    def exists(original: Callable[..., bool], path: str, *more: object) -> bool:
        is_later = os.path.abspath(path) in later
        later.discard(os.path.abspath(path))
        return not is_later and original(path, *more)

    for callback in _model_checkpoints(trainer):
        hooks.replace(callback, "file_exists", exists)


def _model_files(trainer: Any) -> set[str]:
    """Only those in a logger's folder, as any other may be shared with other jobs."""
    folders = (Path(it.log_dir, "checkpoints") for it in filter(can_continue, trainer.loggers))
    return {os.path.abspath(file) for folder in folders for file in folder.glob("*")}


def _model_checkpoints(trainer: Any) -> list[Any]:
    return [callback for callback in trainer.callbacks if is_a(callback, "ModelCheckpoint")]


def _found(saved: dict[str, Any], path: str) -> str:
    """Hydra can give each launch a working directory of its own."""
    stands = not path or "://" in str(path) or saved["cwd"] == os.getcwd()
    return path if stands else os.path.normpath(os.path.join(saved["cwd"], path))


def _capture(logger: Any) -> dict[str, Any]:
    logger.save()
    if is_a(logger, "TensorBoardLogger"):
        logger.experiment.flush()
    # Lightning deletes the table when it opens the folder again, before any callback is called.
    table = Path(logger.log_dir, "metrics.csv")
    return {
        "folders": attributes(logger, _FOLDERS_OF_A_LOGGER),
        "version": logger.version,
        "table": table.read_bytes() if table.exists() else b"",
    }


def _close(logger: Any) -> None:
    """Removes the folder that Lightning has just made, unless something else is in it."""
    folder = Path(logger.log_dir)
    if is_a(logger, "TensorBoardLogger"):
        logger.experiment.close()
    logger._experiment = None
    with contextlib.suppress(OSError):
        made = list(folder.iterdir())
        # An event file of this size has only its header.
        if all(it.name.startswith("events.out.") and it.stat().st_size < 100 for it in made):
            for file in made:
                file.unlink()
            folder.rmdir()


def _reopen_table(logger: Any, saved_rows: bytes, rewind: bool) -> None:
    table = Path(logger.log_dir, "metrics.csv")
    rows = table.read_bytes() if table.exists() and not rewind else saved_rows
    table.unlink(missing_ok=True)
    writer = logger.experiment
    if rows:
        table.write_bytes(rows)
        writer.metrics_keys = next(csv.reader(io.StringIO(rows.decode())))
