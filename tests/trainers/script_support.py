"""For the training scripts that the tests run: a log, and places to wait for the supervisor."""

import contextlib
import json
import os
import select
import socket
import stat
import time
from pathlib import Path

from jobwarden.checkpoint._supervisor import SupervisorLink

ATTEMPT = int(os.environ.get("JOBWARDEN_ATTEMPT", "0"))


def log(event, **fields):
    entry = {"event": event, "attempt": ATTEMPT, "pid": os.getpid(), **fields}
    with open(os.environ.get("TEST_LOG", "trainer.log"), "a") as file:
        file.write(json.dumps(entry) + "\n")


def control_sockets():
    """The descriptors through which this process is connected to the supervisor."""
    address = b"\0" + os.environ.get("JOBWARDEN_CONTROL", "").encode()
    found = []
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with contextlib.suppress(OSError):
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                with socket.socket(fileno=os.dup(descriptor)) as copy:
                    if copy.getpeername() == address:
                        found.append(descriptor)
    return found


def request_is_unread():
    return bool(select.select(control_sockets(), [], [], 0)[0])


def stand_still_once_acknowledged():
    """These steps take no time, so a script could finish between its answer and the kill."""
    acknowledge = SupervisorLink.acknowledge

    def acknowledge_and_wait(link):
        # With the socket, the helper waits by itself.
        is_pause = link.asked() and not link.connected
        acknowledge(link)
        if is_pause:
            time.sleep(600)

    SupervisorLink.acknowledge = acknowledge_and_wait


def hold(step, until=request_is_unread):
    """Waits at this attempt's step in TEST_HOLD_AT, so that a test knows where a pause falls."""
    if os.environ.get("TEST_HOLD_AT", "").split(",")[ATTEMPT : ATTEMPT + 1] != [str(step)]:
        return
    stand_still_once_acknowledged()
    log("holding", step=step)
    while not until() and not Path("release").exists():
        time.sleep(0.01)


def stall_if_chosen(step):
    """In the first attempt, never finishes saving the step in TEST_STALL_AT."""
    if ATTEMPT == 0 and os.environ.get("TEST_STALL_AT") == str(step):
        log("stalled", step=step)
        time.sleep(600)
