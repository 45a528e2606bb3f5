"""`aggregate` on a sample CSV, beside Polars and DuckDB."""

import json
from pathlib import Path

from measuring import (
    PEERS,
    PROGRAM,
    ROOT,
    TOOL,
    Finished,
    Table,
    median_run,
    require_same_statistics,
    timed,
    write_output,
)

NODES, SAMPLES = 64, 360
DEFAULT_CAP_MB = 256


def make_csv(folder: Path, nodes: int, samples: int) -> Path:
    return write_output(folder / f"{nodes}x{samples}.csv", TOOL, "csv", nodes, samples)


def ours(path: Path, *options: object) -> Finished:
    return timed(PROGRAM, "aggregate", path, "--json", "-", *options)


def peer(name: str, path: Path) -> Finished:
    return timed(PEERS / "python/bin/python", ROOT / f"bench/peers/with_{name.lower()}.py", path)


def require_agreement(name: str, our_run: Finished, their_run: Finished) -> None:
    mine, theirs = (json.loads(run.output)["metrics"] for run in (our_run, their_run))
    require_same_statistics(name, mine, {metric: theirs[metric] for metric in ("ipc", "flops")})


def show(table: Table, label: str, run: Finished) -> None:
    table.row(label, f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB")


def beside_peers(table: Table, folder: Path) -> None:
    path = make_csv(folder, NODES, SAMPLES)
    table.heading(f"aggregate: {NODES * SAMPLES * 384:,} rows, {path.stat().st_size / 1e6:.0f} MB")
    names = ("Polars", "DuckDB")
    # In turns, so that a slow minute of the machine's hits them all.
    rounds = [[ours(path), *(peer(name, path) for name in names)] for _ in range(5)]
    mine, *others = (median_run(runs) for runs in zip(*rounds, strict=True))
    show(table, "jobwarden", mine)
    for name, run in zip(names, others, strict=True):
        require_agreement(name, mine, run)
        show(table, f"{name} {json.loads(run.output)['version']}", run)
    table.row("wc -l", f"{median_run([timed('wc', '-l', path) for _ in range(3)]).seconds:.2f} s")
    fastest, leanest = min(run.seconds for run in others), min(run.peak_mb for run in others)
    table.target("speed, against the faster peer", fastest / mine.seconds, "x", least=8)
    table.target("memory, against the leaner peer", mine.peak_mb / leanest, "x", most=0.5)


def ten_times_larger(table: Table, folder: Path) -> None:
    table.heading("aggregate: ten times the rows")
    small = make_csv(folder, NODES, SAMPLES)
    for label, nodes, samples in (("nodes", 10 * NODES, SAMPLES), ("time", NODES, 10 * SAMPLES)):
        path = make_csv(folder, nodes, samples)
        rounds = [(ours(small), ours(path)) for _ in range(5)]
        base, large = (median_run(runs) for runs in zip(*rounds, strict=True))
        theirs = peer("DuckDB", path)
        require_agreement("DuckDB", large, theirs)
        show(table, "the small file, in turns with it", base)
        show(table, f"ten times the {label}: jobwarden", large)
        show(table, f"ten times the {label}: DuckDB, once", theirs)
        table.target(f"ten times the {label}: time", large.seconds / base.seconds, "x", most=12)
        table.target(f"ten times the {label}: memory", large.peak_mb, " MB", most=DEFAULT_CAP_MB)
        capped = ours(path, "--max-memory-mb", 100)
        require_agreement("DuckDB", capped, theirs)
        table.target("  with --max-memory-mb 100", capped.peak_mb, " MB", most=100)
        path.unlink()
