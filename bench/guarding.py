"""How soon the guard acts, and what `run` adds to a job that does nothing."""

import os
import statistics
import sys
import time
from pathlib import Path

from harness import FAKES, FakeGpus
from measuring import PROGRAM, Table, running, timed

PAUSES = 30
# It notes when it is ready, is asked to save, and acknowledges. Its end closes the pipe.
JOB = """
import os, signal, time
pipe = os.open("PIPE", os.O_WRONLY)
def note(): os.write(pipe, b"%f\\n" % time.monotonic())
def save(*_):
    note()
    time.sleep(0.01)
    note()
    open(os.environ["JOBWARDEN_SENTINEL"], "w").close()
signal.signal(signal.SIGUSR1, save)
note()
while True: signal.pause()
"""


def driver_environment(gpus: FakeGpus) -> dict[str, str]:
    return {"LD_LIBRARY_PATH": str(FAKES / "nvml"), "FAKE_NVML_STATE": str(gpus.path)}


def reaction(table: Table, folder: Path) -> None:
    table.heading(f"guard: {PAUSES} pauses, with a stand-in for NVML that is read each millisecond")
    gpus, pipe = FakeGpus(folder), folder / "pipe"
    os.mkfifo(pipe)
    to_signal, to_kill = [], []
    options = ("--poll-interval-seconds", 0.001, "--checkpoint-dir", folder / "saves")
    job = (sys.executable, "-Sc", JOB.replace("PIPE", str(pipe)))
    with running(PROGRAM, "run", *options, "--", *job, env=driver_environment(gpus)):
        for _ in range(PAUSES):
            with pipe.open() as notes:
                notes.readline()
                hot = time.monotonic()
                gpus.set(95)
                asked, acknowledged = map(float, notes.read().split())
                killed = time.monotonic()
            to_signal.append(1000 * (asked - hot))
            to_kill.append(1000 * (killed - acknowledged))
            gpus.set(60)
    for label, times in (
        ("hot to signal", to_signal),
        ("acknowledgement to the job's death", to_kill),
    ):
        table.row(f"{label}, median", f"{statistics.median(times):.1f} ms")
        table.target(f"{label}, slowest", max(times), " ms", most=20)


def start_up(table: Table, folder: Path) -> None:
    table.heading("run -- true: 100 times, with the report and the store")
    first, *later = (1000 * timed(PROGRAM, "run", "--", "true").seconds for _ in range(101))
    table.row("the first, which creates the store", f"{first:.0f} ms")
    table.target("median", statistics.median(later), " ms", most=50)
    table.row("slowest", f"{max(later):.0f} ms")
    hook = (PROGRAM, "job", "start", "--job-id", 1, "--nodes", "n1", "--spool-dir", folder / "hook")
    seconds = statistics.median(timed(*hook).seconds for _ in range(100))
    table.row("job start, a scheduler's hook: median", f"{1000 * seconds:.0f} ms")
