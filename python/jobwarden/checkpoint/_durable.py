"""Writing files so that a kill or a power cut leaves the old state or the new one."""

import errno
import os
import shutil
from pathlib import Path


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network and FUSE file systems cannot sync a folder.
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):
            raise
    finally:
        os.close(descriptor)


def sync_tree(folder: Path) -> None:
    for path in folder.rglob("*"):
        if not path.is_symlink():
            sync(path)
    sync(folder)


def hidden_twin(path: Path) -> Path:
    """A name that neither this package nor the supervisor takes for a checkpoint."""
    return path.with_name(f".{path.name}.tmp")


def write_text(path: Path, text: str) -> None:
    unfinished = hidden_twin(path)
    unfinished.write_text(text, encoding="utf-8")
    sync(unfinished)
    unfinished.rename(path)
    sync(path.parent)


def remove_folder(folder: Path) -> None:
    """Hides it first, as a folder that is half removed would pass for complete."""
    shutil.rmtree(hidden_twin(folder), ignore_errors=True)
    shutil.rmtree(folder.rename(hidden_twin(folder)), ignore_errors=True)
