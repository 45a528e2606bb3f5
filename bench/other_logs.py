"""`aggregate` on other formats, against the sample CSV in time order."""

import json
import random
import shutil
from collections.abc import Callable
from pathlib import Path

import made_up_logs
from aggregation import (
    DEFAULT_CAP_MB,
    NODES,
    SAMPLES,
    make_csv,
    ours,
    require_agreement,
    show,
)
from measuring import PEERS, ROOT, Table, median_run, require_same_statistics, timed

LOGS: dict[str, Callable[[Path, int], Path]] = {
    "line protocol": made_up_logs.line_protocol,
    "nvidia-smi": made_up_logs.nvidia_smi,
    "job archive": made_up_logs.job_archive,
}


def megabytes(path: Path) -> float:
    return (path / "data.json" if path.is_dir() else path).stat().st_size / 1e6


def remove(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink()


def shuffled_copy(path: Path) -> Path:
    header, *rows = path.read_bytes().splitlines(keepends=True)
    random.Random(1).shuffle(rows)
    return made_up_logs.write_pieces(
        path.with_name("shuffled.csv"), (row.decode() for row in [header, *rows])
    )


def gpu_log_beside_peers(table: Table, log: Path) -> None:
    for name in ("Polars", "DuckDB"):
        peer = (PEERS / "python/bin/python", ROOT / f"bench/peers/gpu_log_with_{name.lower()}.py")
        rounds = [(ours(log), timed(*peer, log)) for _ in range(5)]
        mine, theirs = (median_run(runs) for runs in zip(*rounds, strict=True))
        figures = json.loads(theirs.output)["metrics"]
        figures.pop("time", None)
        require_same_statistics(name, json.loads(mine.output)["metrics"], figures)
        show(table, f"  {name}", theirs)
        table.target(f"  speed, against {name}", theirs.seconds / mine.seconds, "x", least=1)


def against_samples(table: Table, folder: Path) -> None:
    table.heading("logs: time for each byte, in turns with the sample CSV in time order")
    samples = make_csv(folder, NODES, SAMPLES)
    for name in ("shuffled CSV", *LOGS):
        path = LOGS[name](folder, 1) if name in LOGS else shuffled_copy(samples)
        rounds = [(ours(samples), ours(path)) for _ in range(7)]
        base, run = (median_run(runs) for runs in zip(*rounds, strict=True))
        show(table, f"{name}, {megabytes(path):.0f} MB", run)
        ratio = run.seconds / megabytes(path) / (base.seconds / megabytes(samples))
        # An archive's byte holds eight times as many readings.
        most = 12 if path.is_dir() else 6
        table.target(f"  {name}, against the sample CSV", ratio, "x", most=most)
        if name == "shuffled CSV":
            require_agreement("the rows in order", run, base)
        if name == "nvidia-smi":
            gpu_log_beside_peers(table, path)
        remove(path)


def ten_times_larger(table: Table, folder: Path) -> None:
    table.heading("logs: ten times as large")
    (folder / "small").mkdir()
    loose = []
    for name, write in LOGS.items():
        small, large = write(folder / "small", 1), write(folder, 10)
        rounds = [(ours(small), ours(large, "--max-memory-mb", DEFAULT_CAP_MB)) for _ in range(3)]
        base, run = (median_run(runs) for runs in zip(*rounds, strict=True))
        show(table, f"{name}, {megabytes(large):.0f} MB", run)
        table.target(f"  {name}: time", run.seconds / base.seconds, "x", most=12)
        table.target(f"  {name}: memory", run.peak_mb, " MB", most=DEFAULT_CAP_MB)
        remove(large) if large.is_dir() else loose.append(large)
    # The GPU log's name has to say which node it is of.
    loose[1] = loose[1].rename(folder / "gpu-n1.csv")
    mixed = ours(make_csv(folder, NODES, 10 * SAMPLES), *loose)
    show(table, "a sample CSV, line protocol and nvidia-smi in one call", mixed)
    table.target("  the mix: memory", mixed.peak_mb, " MB", most=DEFAULT_CAP_MB)
