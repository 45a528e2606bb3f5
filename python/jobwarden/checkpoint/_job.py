"""What the supervisor, the scheduler and the launcher say about this process."""

import multiprocessing
import os
import signal
import sys
from pathlib import Path


def _number(variable: str, default: int = 0) -> int:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else default


def attempt() -> int:
    return _number("JOBWARDEN_ATTEMPT")


def began_with_a_resume() -> bool:
    return _number("JOBWARDEN_CHILD_RESUME") > 0


def checkpoint_signal() -> int:
    return _number("JOBWARDEN_CHILD_SIGNAL", signal.SIGUSR1)


def control_address() -> str | None:
    return os.environ.get("JOBWARDEN_CONTROL") or None


def sentinel() -> Path | None:
    path = os.environ.get("JOBWARDEN_SENTINEL")
    return Path(path) if path else None


def checkpoint_folder() -> Path:
    path = sentinel()
    return path.parent if path else Path("checkpoints")


def run_id() -> str:
    """The same for all attempts of one `jobwarden run`; otherwise new at each call."""
    address = control_address()
    if address is None:
        return os.urandom(6).hex()
    return "".join(letter for letter in address if letter.isascii() and letter.isalnum())[-12:]


def slurm_job() -> str | None:
    return os.environ.get("SLURM_JOB_ID") or None


def is_requeued() -> bool:
    return slurm_job() is not None and _number("SLURM_RESTART_COUNT") > 0


def launched_ranks() -> int:
    return _number("WORLD_SIZE", 1) if "RANK" in os.environ else 1


def launched_as_first_rank() -> bool:
    return not any(map(_number, ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")))


def is_data_worker() -> bool:
    """True in a DataLoader worker, and while any spawned process imports the main module again.

    Being a child of multiprocessing says nothing: so are the ranks that `mp.spawn` starts.
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        return True
    data = sys.modules.get("torch.utils.data")
    return data is not None and data.get_worker_info() is not None
