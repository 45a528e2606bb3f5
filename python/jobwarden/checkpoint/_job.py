"""What the supervisor, the scheduler and the launcher say about this process."""

import contextlib
import multiprocessing
import os
import re
import signal
import sys
from pathlib import Path

_GENERATED = re.compile(r"/(torchinductor_|\.triton/|transformers_modules/|_remote_module_)")


def _number(variable: str, default: int = 0) -> int:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else default


def attempt() -> int:
    return _number("JOBWARDEN_ATTEMPT")


def began_with_a_resume() -> bool:
    return _number("JOBWARDEN_CHILD_RESUME") > 0


def checkpoint_signal() -> int:
    return _number("JOBWARDEN_CHILD_SIGNAL", signal.SIGUSR1)


def grace_seconds() -> float | None:
    """The time that a save may take, or None without a supervisor."""
    text = os.environ.get("JOBWARDEN_CHILD_GRACE_SECONDS")
    return float(text) if text else None


def is_watched_for_hangs() -> bool:
    return _number("JOBWARDEN_CHILD_PULSE") > 0


def supervisors_options() -> list[str]:
    """The names of the options that the supervisor may add to the command."""
    return os.environ.get("JOBWARDEN_CHILD_OPTIONS", "").split()


def earlier_folders() -> list[Path]:
    """Where earlier launches of this run have saved."""
    return [Path(line) for line in os.environ.get("JOBWARDEN_CHILD_FOLDERS", "").splitlines()]


def _path(variable: str) -> Path | None:
    path = os.environ.get(variable)
    return Path(path).resolve() if path else None


def filled_in_checkpoint() -> Path | None:
    """What the supervisor has put in place of `{checkpoint}`."""
    return _path("JOBWARDEN_CHILD_CHECKPOINT")


def typed_checkpoint() -> Path | None:
    """What the user gave to the resume option, which a relaunch replaces."""
    return _path("JOBWARDEN_CHILD_ORIGIN")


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


def slurm_task() -> str:
    """Empty unless this is one of several tasks of an `srun`."""
    return os.environ.get("SLURM_PROCID", "") if _number("SLURM_STEP_NUM_TASKS") > 1 else ""


def is_requeued() -> bool:
    return slurm_job() is not None and _number("SLURM_RESTART_COUNT") > 0


def launched_ranks() -> int:
    return _number("WORLD_SIZE", 1) if "RANK" in os.environ else 1


def launched_as_first_rank() -> bool:
    return not any(map(_number, ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")))


def local_rank() -> int:
    return _number("LOCAL_RANK", _number("RANK", _number("OMPI_COMM_WORLD_RANK")))


def module_files() -> list[str]:
    """The files of the imported modules, without those that frameworks generate as they run."""
    found = []
    for module in list(sys.modules.values()):
        # Not getattr, which would make a lazy module load.
        with contextlib.suppress(AttributeError):
            file = object.__getattribute__(module, "__dict__").get("__file__")
            if isinstance(file, str) and os.path.isabs(file) and not _GENERATED.search(file):
                found.append(file)
    return found


def is_data_worker() -> bool:
    """True in a DataLoader worker, and while any spawned process imports the main module again.

    Being a child of multiprocessing says nothing: so are the ranks that `mp.spawn` starts.
    """
    if getattr(multiprocessing.current_process(), "_inheriting", False):
        return True
    data = sys.modules.get("torch.utils.data")
    return data is not None and data.get_worker_info() is not None
