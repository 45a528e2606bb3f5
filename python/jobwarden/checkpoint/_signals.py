"""The signals that ask a trainer to save: the checkpoint signal, and those that then end it."""

import _thread
import contextlib
import os
import signal
import sys
import threading
import time
import traceback
from types import FrameType
from typing import Any

from . import _job

_ENDING = (signal.SIGTERM, signal.SIGHUP)
_catching: set["Signals"] = set()


class Signals:
    """Under a supervisor, SIGTERM and SIGHUP wait for the next save, within the grace time."""

    def __init__(self, asks_by_signal: bool) -> None:
        self._owner = os.getpid()
        request = _job.checkpoint_signal()
        self._grace = _job.grace_seconds()
        self._ending = {int(it) for it in _ENDING if self._grace is not None}
        if asks_by_signal:
            self._ending.discard(request)
        self._numbers = {request, *self._ending}
        self._earlier: dict[int, Any] = {}
        self._overdue = False
        self._deferred: int | None = None
        self.requested = False

    @property
    def asked(self) -> bool:
        return self.requested or self._deferred is not None

    def catch(self) -> None:
        """A handler that was there is still called: at once, or for an ending after the save."""
        if threading.current_thread() is not threading.main_thread():
            return
        for number in self._numbers:
            present = signal.getsignal(number)
            # None is a handler installed from C, which could be neither called nor put back.
            under_nohup = present == signal.SIG_IGN and number in self._ending
            if present not in (None, self._on_signal) and not under_nohup:
                self._earlier[number] = signal.signal(number, self._on_signal)
        if self._ending:
            _catching.add(self)

    def let_the_next_pass(self) -> None:
        self._give_back(self._ending)

    def deliver_deferred(self) -> None:
        """Lets an ending signal that has been waiting act as it would have."""
        number, self._deferred = self._deferred, None
        if number is None:
            return
        self._give_back(self._ending)
        self._overdue = True  # For a thread that cannot give the handler back.
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, ValueError, AttributeError):
                stream.flush()
        os.kill(self._owner, number)

    def release(self) -> None:
        self._give_back(self._numbers)
        _catching.discard(self)
        self.deliver_deferred()

    def _give_back(self, numbers: set[int]) -> None:
        for number in numbers:
            if signal.getsignal(number) == self._on_signal:
                with contextlib.suppress(ValueError):  # Not in the main thread.
                    signal.signal(number, self._earlier[number])

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        earlier = self._earlier[number]
        forked = os.getpid() != self._owner
        if number in self._ending and not forked and not self._overdue:
            self._defer(number)
            return
        self.requested = self.requested or number not in self._ending
        if callable(earlier):
            earlier(number, frame)
        elif number in self._ending or (forked and number in (*_ENDING, signal.SIGINT)):
            # A pool's `terminate` must still end its workers.
            signal.signal(number, earlier)
            signal.raise_signal(number)

    def _defer(self, number: int) -> None:
        if self._deferred is None:
            self._deferred = number
            _thread.start_new_thread(self._insist, (number,))
        hold_out_until_saved()

    def _insist(self, number: int) -> None:
        time.sleep(self._grace or 0)
        if self._deferred is not None:
            self._overdue, self._deferred = True, None
            os.kill(self._owner, number)


def hold_out_until_saved() -> None:
    """What ends the trainer may have ended its workers and its terminal, which would both raise."""
    on_worker_death = signal.getsignal(signal.SIGCHLD)
    if getattr(on_worker_death, "__module__", "").startswith("torch."):
        with contextlib.suppress(ValueError):  # Not in the main thread.
            signal.signal(signal.SIGCHLD, lambda *_: None)
    for stream in (1, 2):
        try:
            os.write(stream, b"")
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), stream)


def _shield_data_worker() -> None:
    """A scheduler signals the workers too, but the trainer may be waiting for their next batch."""
    files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe()))
    if not _catching or not any(it.endswith("utils/data/dataloader.py") for it in files):
        return
    _catching.clear()
    trainer = os.getppid()
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING)

    def end_with_the_trainer() -> None:
        sent = signal.sigwaitinfo(_ENDING)
        while sent.si_pid != trainer and os.getppid() == trainer:
            sent = signal.sigtimedwait(_ENDING, 0.1) or sent
        os._exit(0)

    _thread.start_new_thread(end_with_the_trainer, ())


os.register_at_fork(after_in_child=_shield_data_worker)
