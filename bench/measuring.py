"""What the benchmarks share: the programs, clocks, and the table that they print."""

import contextlib
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
PROGRAM = BUILD / "jobwarden"
TOOL = BUILD / "bench/jobwarden-bench"
PEERS = BUILD / "peers"
STATISTICS = ("median_avg", "median_stddev", "min_p10", "max_p90", "mean")

Argv = Sequence[object]
Metrics = Mapping[str, Mapping[str, float]]


@dataclass
class Finished:
    seconds: float
    peak_mb: float
    output: str


def words(argv: Argv) -> list[str]:
    return [str(word) for word in argv]


def timed(*argv: object) -> Finished:
    """Runs a program to its end. GNU time keeps this process's size out of the peak."""
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "-f%M", "-o", peak.name, *words(argv)], text=True, capture_output=True
        )
        seconds = time.perf_counter() - began
        if done.returncode != 0:
            sys.exit(f"{' '.join(words(argv))} failed:\n{done.stderr}")
        return Finished(seconds, int(peak.read()) * 1024 / 1e6, done.stdout)


def median_run(runs: Sequence[Finished]) -> Finished:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def write_output(path: Path, *argv: object) -> Path:
    with path.open("wb") as file:
        subprocess.run(words(argv), stdout=file, check=True)
        os.fsync(file.fileno())  # Or writing it back would compete with what is measured.
    return path


@contextlib.contextmanager
def running(*argv: object, env: Mapping[str, str] | None = None) -> Iterator[int]:
    """Gives the process id, and ends the program with SIGTERM."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            words(argv), env={**os.environ, **(env or {})}, stdout=log, stderr=log
        )
        try:
            yield process.pid
        finally:
            ended_early = process.poll() is not None
            process.terminate()
            process.wait()
            if ended_early:
                log.seek(0)
                sys.exit(f"{argv[0]} ended early:\n{log.read()}")


def wait_until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"waited {seconds} s for {what}")
        time.sleep(0.02)


def require_close(what: str, ours: float | None, theirs: float | None, within: float) -> None:
    if ours is None or theirs is None or not math.isclose(ours, theirs, rel_tol=within):
        sys.exit(f"the answers differ: {what} is {ours} here and {theirs} from the peer")


def require_same_statistics(peer: str, ours: Metrics, theirs: Metrics) -> None:
    if not theirs:
        sys.exit(f"{peer} gave no metric")
    for metric, figures in theirs.items():
        for name in STATISTICS:
            require_close(f"{metric}.{name} ({peer})", ours[metric][name], figures[name], 1e-9)


class Table:
    def __init__(self) -> None:
        self.missed: list[str] = []

    def heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def row(self, label: str, text: str) -> None:
        print(f"  {label:<62} {text}", flush=True)

    def target(
        self, label: str, value: float, unit: str, least: float = 0, most: float = math.inf
    ) -> None:
        met = least <= value <= most
        bound = f"at least {least:g}" if least else f"at most {most:g}"
        shown = f"{value:.3g}" if value < 1000 else f"{value:.0f}"
        self.row(label, f"{shown}{unit}  ({bound}: {'met' if met else 'MISSED'})")
        if not met:
            self.missed.append(label)
