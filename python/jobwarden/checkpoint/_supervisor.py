"""One process's line to the supervisor: requests come in, acknowledgements go out."""

import contextlib
import os
import signal
import socket
import threading
from types import FrameType
from typing import Any

from . import _job

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _connect() -> socket.socket | None:
    address = _job.control_address()
    if address is None:
        return None
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        connection.settimeout(5)
        connection.connect("\0" + address)
    except OSError:
        connection.close()
        return None
    connection.setblocking(False)
    return connection


class SupervisorLink:
    """Uses the control socket where it can, else the signal and the sentinel file."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._connection = _connect()
        self._request: bytes | None = None
        self._signal = _job.checkpoint_signal()
        self._signalled = False
        self._earlier_handler: Any = None

    @property
    def connected(self) -> bool:
        return self._connection is not None

    @property
    def inherited(self) -> bool:
        """True in a fork, which shares the socket and must leave it alone."""
        return os.getpid() != self._owner

    def register(self, local_ranks: int) -> None:
        self._send(b"register %d" % local_ranks)

    def catch_signal(self) -> None:
        """Take the checkpoint signal as a request. A handler that was there is still called."""
        in_main_thread = threading.current_thread() is threading.main_thread()
        # None is a handler installed from C, which could be neither called nor put back.
        if in_main_thread and signal.getsignal(self._signal) not in (None, self._on_signal):
            self._earlier_handler = signal.signal(self._signal, self._on_signal)

    def asked(self) -> bool:
        self._read_requests()
        return self._signalled or self._request is not None

    def acknowledge(self) -> None:
        """Answer whatever has been asked by now. Every rank's work must be on disk."""
        self._read_requests()
        signalled, self._signalled = self._signalled, False
        if self._request is not None:
            self._send(b"saved " + self._request)
            self._request = None
        elif signalled and not self.connected and (sentinel := _job.sentinel()):
            sentinel.parent.mkdir(parents=True, exist_ok=True)
            sentinel.touch()

    def close(self) -> None:
        # The handler goes first: an unregistered process that has one would be signalled.
        if signal.getsignal(self._signal) == self._on_signal:
            with contextlib.suppress(ValueError):  # Not in the main thread.
                signal.signal(self._signal, self._earlier_handler)
        # Closing is not enough, as forked workers keep the connection open.
        self._send(b"leave")
        self._disconnect()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        self._signalled = True
        if callable(self._earlier_handler):
            self._earlier_handler(number, frame)
        elif self.inherited and number in _ENDING_SIGNALS:
            # A pool's `terminate` must still end its workers.
            signal.signal(number, self._earlier_handler)
            signal.raise_signal(number)

    def _read_requests(self) -> None:
        while self._connection is not None:
            try:
                message = self._connection.recv(64)
            except BlockingIOError:
                return
            except OSError:
                message = b""
            if not message:
                # The supervisor hangs up on a process outside its tree, such as a task of srun.
                self._disconnect()
            elif message.startswith(b"save "):
                self._request = message.removeprefix(b"save ")

    def _send(self, message: bytes) -> None:
        if self._connection is None:
            return
        try:
            self._connection.send(message, socket.MSG_NOSIGNAL)
        except OSError:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
