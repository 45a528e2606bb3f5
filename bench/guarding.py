"""How soon the guard acts, and what `run` adds to a job that does nothing."""

import statistics
import sys
import time
from pathlib import Path

from harness import FAKES, FakeGpus
from measuring import PROGRAM, Table, running, timed, wait_until

PAUSES = 30
# It notes when it is ready, is asked to save, acknowledges, and is told to end.
JOB = """
import os, signal, sys, time
def note(): os.write(log, b"%f\\n" % time.monotonic())
log = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND)
def save(*_):
    note()
    time.sleep(0.01)
    note()
    open(os.environ["JOBWARDEN_SENTINEL"], "w").close()
def end(*_):
    note()
    os._exit(0)
signal.signal(signal.SIGUSR1, save)
signal.signal(signal.SIGTERM, end)
note()
while True: signal.pause()
"""


def driver_environment(gpus: FakeGpus) -> dict[str, str]:
    return {"LD_LIBRARY_PATH": str(FAKES / "nvml"), "FAKE_NVML_STATE": str(gpus.path)}


def reaction(table: Table, folder: Path) -> None:
    table.heading(f"guard: {PAUSES} pauses, with a stand-in for NVML that is read each millisecond")
    gpus, log = FakeGpus(folder), folder / "times"
    log.touch()

    def await_notes(count: int) -> list[float]:
        wait_until(lambda: log.read_text().count("\n") >= count, "the job")
        return [float(line) for line in log.read_text().split()][:count]

    to_signal, to_kill = [], []
    options = ("--poll-interval-seconds", 0.001, "--checkpoint-dir", folder, "--on-hot", "restart")
    job = (sys.executable, "-Sc", JOB, log)
    with running(PROGRAM, "run", *options, "--", *job, env=driver_environment(gpus)):
        for pause in range(PAUSES):
            await_notes(4 * pause + 1)
            hot = time.monotonic()
            gpus.set(95)
            asked, acknowledged, killed = await_notes(4 * pause + 4)[-3:]
            to_signal.append(1000 * (asked - hot))
            to_kill.append(1000 * (killed - acknowledged))
            gpus.set(60)
    for label, times in (("hot to signal", to_signal), ("acknowledgement to kill", to_kill)):
        table.row(f"{label}, median", f"{statistics.median(times):.1f} ms")
        table.target(f"{label}, slowest", max(times), " ms", most=20)


def start_up(table: Table, _folder: Path) -> None:
    table.heading("run -- true: 100 times, with the report and the store")
    command = ("sh", "-c", f"exec '{PROGRAM}' run -- true 2>/dev/null")
    first, *later = (1000 * timed(*command).seconds for _ in range(101))
    table.row("the first, which creates the store", f"{first:.0f} ms")
    table.target("median", statistics.median(later), " ms", most=50)
    table.row("slowest", f"{max(later):.0f} ms")
