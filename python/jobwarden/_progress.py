"""Tells the supervisor how far the job has got. docs/steering.md has the format."""

from __future__ import annotations

import atexit
import contextlib
import os
import sys
from typing import Any, SupportsFloat

_FLAGS = os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK | os.O_CLOEXEC

# Copies of tensors that are on their way from a GPU, each with the event of its arrival.
_under_way: dict[str, tuple[Any, Any]] = {}


def log(
    *,
    step: SupportsFloat | None = None,
    loss: SupportsFloat | None = None,
    tokens: SupportsFloat | None = None,
    **_others: object,
) -> None:
    """Reports the steps done, the latest loss, and the tokens so far. Each may be left out.

    It never waits or raises, and does nothing without a supervisor. A tensor on a GPU is copied in
    the background, and reported by a later call. Other keywords are ignored.
    """
    path = os.environ.get("JOBWARDEN_PROGRESS")
    if path:
        _append(path, _word("step", step) + _word("loss", loss) + _word("tokens", tokens))


def _word(key: str, value: Any) -> str:
    if value is None:
        return ""
    try:
        if not isinstance(value, int | float):
            if getattr(value, "is_cuda", False):
                return _word(key, _swap_copies(key, value))
            value = value.detach() if hasattr(value, "detach") else value
        return f"{key}={float(value)!r} "
    except Exception:  # Whatever the value does, the training goes on.
        return ""


def _swap_copies(key: str, tensor: Any) -> Any:
    """Returns the last copy if that has arrived, and then begins the next."""
    cuda = sys.modules["torch"].cuda
    if cuda.is_current_stream_capturing():
        return None
    copy, arrival = _under_way.get(key, (None, None))
    if arrival is not None and not arrival.query():
        return None
    next_copy = tensor.detach().to("cpu", non_blocking=True)
    arrival = cuda.Event()
    arrival.record(cuda.current_stream(tensor.device))
    _under_way[key] = (next_copy, arrival)
    return copy


@atexit.register
def _report_last_copies() -> None:
    with contextlib.suppress(Exception):
        log(**{key: copy for key, (copy, arrival) in _under_way.items() if arrival.query()})


def _append(path: str, line: str) -> None:
    # Opened each time: a descriptor that was kept could be closed by the job, and become its file.
    try:
        if line:
            descriptor = os.open(path, _FLAGS)
            try:
                os.write(descriptor, f"{line}\n".encode())
            finally:
                os.close(descriptor)
    except OSError:
        return
