"""The thermal guard as a library: the C++ implementation, with Python's conventions."""

import logging
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from . import _native
from ._native import GPUTelemetryError, read_temperature_from_nvidia_smi

__all__ = [
    "GPUTelemetryError",
    "GPUTempCheckResult",
    "GPUTempSupervisor",
    "GPUTemperatureGuard",
    "read_temperature_from_nvidia_smi",
]


def _with_interpreter(argv: Sequence[str | os.PathLike[str]]) -> list[str]:
    """Scripts and options such as -m get this Python; interpreters and other programs do not."""
    if isinstance(argv, str):
        raise ValueError("child_argv is a list of arguments, not one string")
    words = [os.fspath(word) for word in argv]
    if not words:
        raise ValueError("child_argv must not be empty")
    first = words[0]
    is_source = os.path.isdir(first) or (os.path.isfile(first) and not os.access(first, os.X_OK))
    if first.endswith(".py") or first.startswith("-") or (is_source and not shutil.which(first)):
        return [sys.executable, "-u", *words]
    return words


def _this_script() -> list[str]:
    """With the interpreter's own options, so that `python -m package` starts the same way."""
    return [
        sys.executable,
        "-u",
        *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1],
        *sys.argv[1:],
    ]


class GPUTempSupervisor(_native.Supervisor):
    """Runs a job that checkpoints when the GPU is hot, and relaunches it when the GPU is cool.

    Without `child_argv` the job is this script again, which tells by JOBWARDEN_CHILD that it is
    now the job. Without `child_env` the job inherits the environment.
    """

    def __init__(
        self,
        *,
        enabled: bool,
        device: object,
        nvml_device_index: int = 0,
        pause_threshold_c: float = 90.0,
        resume_threshold_c: float = 80.0,
        critical_threshold_c: float | None = None,
        poll_interval_seconds: float = 30.0,
        checkpoint_dir: str | os.PathLike[str] = "checkpoints",
        checkpoint_grace_seconds: float = 30.0,
        switch_on_thermal: bool = False,
        child_argv: Sequence[str | os.PathLike[str]] | None = None,
        child_env: Mapping[str, str] | None = None,
        log_fn: Callable[[str], object] = logging.warning,
    ) -> None:
        options = _native.SupervisorOptions()
        options.enabled = enabled
        options.device = str(device)
        options.nvml_device_index = nvml_device_index
        options.pause_threshold_c = pause_threshold_c
        options.resume_threshold_c = resume_threshold_c
        options.critical_threshold_c = critical_threshold_c
        options.poll_interval_seconds = poll_interval_seconds
        options.checkpoint_dir = os.fsencode(checkpoint_dir)
        options.checkpoint_grace_seconds = checkpoint_grace_seconds
        options.switch_on_thermal = switch_on_thermal
        argv = _this_script() if child_argv is None else _with_interpreter(child_argv)
        options.child_argv = [os.fsencode(word) for word in argv]
        if child_env is not None:
            options.child_env = {os.fsencode(k): os.fsencode(v) for k, v in child_env.items()}
        options.log_fn = log_fn
        super().__init__(options)
        self._runs_this_script = child_argv is None

    def run(self) -> int:
        """Returns the job's exit code, 2 after a thermal abort, or 128 + a cancelling signal.

        Lost telemetry stops the job and raises GPUTelemetryError. Ctrl-C ends the job and then
        raises KeyboardInterrupt. Other threads run meanwhile.
        """
        if self._runs_this_script and os.environ.get("JOBWARDEN_CHILD"):
            raise ValueError(
                "this script is already the job and would start itself for ever: "
                "call run() only if JOBWARDEN_CHILD is not set, or give child_argv"
            )
        exit_code = super().run()
        if self.cancelled_by == signal.SIGINT:
            handler = signal.getsignal(signal.SIGINT)
            if callable(handler) and threading.current_thread() is threading.main_thread():
                handler(signal.SIGINT, None)
        return exit_code


@dataclass(frozen=True)
class GPUTempCheckResult:
    """What wait_until_safe() found. After a pause, `temp_c` is the cool reading that ended it."""

    temp_c: float
    paused: bool = False
    pause_duration_s: float = 0.0
    checks_during_pause: int = 0
    critical_seen: bool = False

    @property
    def repair_action(self) -> str:
        """`none`, `thermal_pause_<seconds>s` or `thermal_pause_critical_<seconds>s`."""
        return _native.repair_action(self.paused, self.pause_duration_s, self.critical_seen)


class GPUTemperatureGuard(_native.Guard):
    """For use inside a training loop: waits, in place, while the GPU is hot."""

    def __init__(
        self,
        *,
        enabled: bool,
        device: object,
        nvml_device_index: int = 0,
        pause_threshold_c: float = 90.0,
        resume_threshold_c: float = 80.0,
        critical_threshold_c: float | None = None,
        poll_interval_seconds: float = 30.0,
    ) -> None:
        options = _native.GuardOptions()
        options.enabled = enabled
        options.device = str(device)
        options.nvml_device_index = nvml_device_index
        options.pause_threshold_c = pause_threshold_c
        options.resume_threshold_c = resume_threshold_c
        options.critical_threshold_c = critical_threshold_c
        options.poll_interval_seconds = poll_interval_seconds
        options.log_fn = logging.getLogger("jobwarden").warning
        super().__init__(options)

    def wait_until_safe(self, *, context: str = "") -> GPUTempCheckResult:
        """At or above the pause threshold, blocks until below the resume threshold."""
        return GPUTempCheckResult(*self._wait_until_safe(context))
