"""What a process tells the supervisor about its own end: an exception, or where it hangs."""

import contextlib
import faulthandler
import signal
import socket
import sys
from types import TracebackType

from . import _job
from ._supervisor import connect

STACKS_SIGNAL = signal.SIGRTMAX - 3


def tell_exception(error: BaseException | None) -> None:
    """The supervisor takes it for the cause only if the job then fails."""
    if not isinstance(error, Exception) or (connection := connect()) is None:
        return
    with connection, contextlib.suppress(Exception):
        first_line = next(iter(str(error).strip().splitlines()), "")[:500]
        message = f"exception {type(error).__name__} {first_line}"
        connection.send(message.encode(errors="replace"), socket.MSG_NOSIGNAL)
        # It hangs up once it has heard, and would not hear a process that is gone.
        connection.settimeout(2)
        connection.recv(1)


def offer_stacks() -> bool:
    """Through faulthandler, which also works while a thread holds the interpreter's lock."""
    if not _job.is_watched_for_hangs():
        return False
    faulthandler.register(STACKS_SIGNAL, file=2, all_threads=True)
    return True


def watch_for_uncaught_exceptions() -> None:
    if _job.control_address() is None:
        return
    earlier = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        tell_exception(error)
        earlier(kind, error, trace)

    sys.excepthook = hook
