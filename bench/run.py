"""Measures jobwarden beside its peers. Fails if answers differ, but not on a missed target."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests/support"))

import aggregation
import centre
import cluster_store
import guarding
import other_logs
import sampling_cost
import steering_cost
import stored_jobs
from measuring import BUILD, Table

BENCHMARKS = {
    "aggregate": aggregation.beside_peers,
    "aggregate-large": aggregation.ten_times_larger,
    "logs": other_logs.against_samples,
    "logs-large": other_logs.ten_times_larger,
    "sample": sampling_cost.beside_peers,
    "sample-default": sampling_cost.with_default_sources,
    "sample-large": sampling_cost.on_a_large_node,
    "sample-long": sampling_cost.a_million_samples,
    "guard": guarding.reaction,
    "start": guarding.start_up,
    "steer": steering_cost.watch_and_log,
    "ingest": cluster_store.ingest,
    "worker": cluster_store.worker,
    "jobs": stored_jobs.in_sqlite,
    "jobs-postgresql": stored_jobs.in_postgres,
    "centre": centre.in_postgres,
}


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    model = next((line.split(": ")[1] for line in lines if line.startswith("model name")), "CPU")
    return f"{len(os.sched_getaffinity(0))} x {model}, load {os.getloadavg()[0]:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(BENCHMARKS)} [all]")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    print(describe_machine())
    table = Table()
    for name in names:
        # Not in /tmp, which may be memory.
        with tempfile.TemporaryDirectory(dir=BUILD, prefix="bench-") as folder:
            os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder)
            BENCHMARKS[name](table, Path(folder))
    print(f"\nMissed: {'; '.join(table.missed)}" if table.missed else "\nEvery target was met.")


if __name__ == "__main__":
    main()
