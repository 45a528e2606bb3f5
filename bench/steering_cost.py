"""What it costs to watch a job, and to report its progress."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

from guarding import driver_environment
from harness import FakeGpus
from measuring import PROGRAM, ROOT, Table, running, timed, wait_until
from monitors import Monitor

WATCH_SECONDS = 30
REPORTER = """
import time, jobwarden
began = time.perf_counter()
for step in range(200_000):
    jobwarden.log(step=step, loss=0.5, tokens=4096 * step)
print((time.perf_counter() - began) / 200_000)
"""
STEPPER = """
import itertools, time, jobwarden
for step in itertools.count():
    jobwarden.log(step=step, loss=0.5)
    time.sleep(0.01)
"""
PYTHON = ("env", f"PYTHONPATH={ROOT / 'python'}", sys.executable, "-Bc")


def share_of_a_cpu_on_a_terminal(*argv: str) -> float:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    env = {**os.environ, "TERM": "xterm-256color"}
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, env=env) as process:
        began = time.monotonic()
        while time.monotonic() < began + WATCH_SECONDS:
            if select.select([ours], [], [], 1)[0]:
                os.read(ours, 65536)
        if process.poll() is not None:
            sys.exit(f"{argv[1]} ended early")
        used = Monitor([process.pid], lambda: 0).cpu_seconds()
        process.terminate()
    os.close(ours)
    os.close(theirs)
    return used / WATCH_SECONDS


def watch_and_log(table: Table, folder: Path) -> None:
    table.heading(
        f"steer: watch for {WATCH_SECONDS} s, of a job with 8 GPUs and 100 steps a second"
    )
    gpus = FakeGpus(folder)
    for _ in range(7):
        gpus.add()
    cards = ("--gpus", "0,1,2,3,4,5,6,7")
    with running(PROGRAM, "run", *cards, "--", *PYTHON, STEPPER, env=driver_environment(gpus)):
        wait_until(lambda: "steps/s" in timed(PROGRAM, "watch").output, "the job's steps")
        share = share_of_a_cpu_on_a_terminal(str(PROGRAM), "watch")
        table.target("watch, share of one CPU", 100 * share, " %", most=1)
    seconds = float(timed(PROGRAM, "run", "--", *PYTHON, REPORTER).output)
    table.row("one call of jobwarden.log in Python", f"{1e6 * seconds:.1f} µs")
