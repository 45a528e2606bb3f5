"""One process's line to the supervisor: requests come in, acknowledgements go out."""

import collections
import contextlib
import math
import os
import selectors
import socket
import time
from collections.abc import Iterable, Iterator

from . import _durable, _job
from ._signals import Signals, hold_out_until_saved

_PATIENCE_S = 30
_PULSE_S = 0.1
_LONGEST_MESSAGE = 32_000

_trainings_here: collections.Counter[str] = collections.Counter()


def connect() -> socket.socket | None:
    address = _job.control_address()
    if address is None:
        return None
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    try:
        connection.settimeout(_PATIENCE_S)
        connection.connect("\0" + address)
    except OSError:
        connection.close()
        return None
    return connection


def count_training(kind: str) -> tuple[int, int]:
    """How many trainings of this kind, and how many in all, this launch has begun before."""
    counts = (_trainings_here[kind], _trainings_here.total())
    _trainings_here[kind] += 1
    # Only the supervisor knows of those in other processes.
    if _job.grace_seconds() is not None and (connection := connect()):
        with connection, contextlib.suppress(OSError, ValueError):
            connection.send(f"begin {_job.local_rank()} {kind}".encode(), socket.MSG_NOSIGNAL)
            _, alike, in_all = connection.recv(64).split()
            return int(alike), int(in_all)
    return counts


class SupervisorLink:
    """Uses the control socket where it can, else the signal and the sentinel file."""

    def __init__(self) -> None:
        self._owner = os.getpid()
        self._connection = connect()
        self._request: bytes | None = None
        self._let_go = b""
        self.run_is_ending = False
        self._working = False
        self._next_pulse = 0.0 if _job.is_watched_for_hangs() else math.inf
        self._inexact = ""
        self._told_files: set[str] = set()
        self.signals = Signals(asks_by_signal=not self.connected)

    @property
    def connected(self) -> bool:
        return self._connection is not None

    @property
    def inherited(self) -> bool:
        """True in a fork, which shares the socket and must leave it alone."""
        return os.getpid() != self._owner

    def tell(self, word: str, text: str = "") -> None:
        if self._connection is None:
            return
        try:
            self._connection.settimeout(_PATIENCE_S)
            message = os.fsencode(f"{word} {text}" if text else word)
            self._connection.send(message, socket.MSG_NOSIGNAL)
        except OSError:
            self._disconnect()

    def tell_files(self, files: Iterable[str]) -> None:
        batch = ""
        for file in sorted(set(files) - self._told_files):
            self._told_files.add(file)
            if len(os.fsencode(batch + file)) > _LONGEST_MESSAGE:
                self.tell("uses", batch)
                batch = ""
            batch += file + "\n"
        if batch:
            self.tell("uses", batch)

    def declare_inexact(self, reason: str) -> None:
        if not self._inexact:
            self._inexact = reason
            self.tell("inexact", reason)

    def pulse(self) -> None:
        """Says that the training is getting on, if the supervisor watches for a hang."""
        if (now := time.monotonic()) >= self._next_pulse:
            self._next_pulse = now + _PULSE_S
            self.tell("step")

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """The time in this block is no sign of a hang."""
        self.announce_wait()
        try:
            yield
        finally:
            self.pulse()

    def announce_wait(self) -> None:
        """A save or a resume begins, so the next pulse may take long."""
        if _job.is_watched_for_hangs():
            self._next_pulse = 0.0
            self.tell("saving")

    def asked(self) -> bool:
        self.pulse()
        if not self._working:
            self._working = True
            self.tell("working")
        self._read_requests()
        return self.signals.asked or self._request is not None

    def acknowledge(self) -> None:
        """Answer whatever has been asked by now. Every rank's work must be on disk."""
        by_signal = self.signals.requested and not self.connected
        self._answer("saved", "")
        if by_signal and (sentinel := _job.sentinel()):
            sentinel.parent.mkdir(parents=True, exist_ok=True)
            _durable.write_text(sentinel, self._inexact and f"inexact {self._inexact}\n")

    def refuse(self, reason: str) -> None:
        """Answer that the save has failed."""
        self._answer("failed", f" {reason[:300]}")

    def close(self) -> None:
        # The handler goes first: an unregistered process that has one would be signalled.
        try:
            self.signals.release()
        finally:
            # Closing is not enough, as forked workers keep the connection open.
            self.tell("leave")
            self._disconnect()

    def _answer(self, word: str, detail: str) -> None:
        self._read_requests()
        request, self._request = self._request, None
        self.signals.requested = False
        if self.run_is_ending:
            # The signal that follows must not ask for a second save.
            self.signals.let_the_next_pass()
        if request is not None:
            self.tell(word, request.decode() + detail)
        self.signals.deliver_deferred()
        if request is not None and word == "saved":
            self._await_verdict(request)

    def _await_verdict(self, request: bytes) -> None:
        """Whatever the trainer did between its answer and a kill, it would do twice."""
        while self._connection and self._let_go != request and _job.grace_seconds() is not None:
            with selectors.PollSelector() as selector:
                selector.register(self._connection, selectors.EVENT_READ)
                if not selector.select(_PATIENCE_S):
                    return
            self._read_requests()

    def _read_requests(self) -> None:
        while self._connection is not None:
            try:
                self._connection.setblocking(False)
                message = self._connection.recv(64)
            except BlockingIOError:
                return
            except OSError:
                message = b""
            if not message:
                # The supervisor hangs up on a process outside its tree, such as a task of srun.
                self._disconnect()
            elif message == b"ending":
                self.run_is_ending = True
                hold_out_until_saved()
            elif message.startswith(b"go "):
                self._let_go = message.removeprefix(b"go ")
            elif message.startswith(b"save "):
                self._request = message.removeprefix(b"save ")

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
