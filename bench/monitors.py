"""Monitors that can be started, and asked what they have used and how many samples they have."""

import contextlib
import json
import re
import socket
import statistics
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from measuring import PEERS, PROGRAM, Argv, running, timed, wait_until
from postgres import sql


@dataclass
class Monitor:
    pids: list[int]
    samples: Callable[[], int]
    free_bytes: Callable[[], float] | None = None  # The mean so far.

    def cpu_seconds(self) -> float:
        """Threads that have ended count too."""
        # The kernel's name for a process's CPU clock.
        return sum(time.clock_gettime((~pid << 3) | 2) for pid in self.pids)

    def pss_mb(self) -> float:
        texts = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in self.pids)
        return sum(int(re.findall(r"^Pss: +(\d+)", text, re.M)[0]) for text in texts) * 1024 / 1e6


def count_samples(spools: Iterator[Path]) -> int:
    """By a name that each has once."""
    return sum(path.read_bytes().count(b"cpu_ticks_user") for path in spools)


@contextlib.contextmanager
def run(folder: Path, options: Argv, env: Mapping[str, str] | None = None) -> Iterator[Monitor]:
    def spools() -> Iterator[Path]:
        return folder.glob("jobs.db.raw/*.spool")

    def free_bytes() -> float:
        report = json.loads(timed(PROGRAM, "aggregate", *spools(), "--json", "-").output)
        return float(report["metrics"]["mem_free"]["mean"]) * 1e9

    argv = (PROGRAM, "run", "--store", folder / "jobs.db", *options, "--", "sleep", "infinity")
    with running(*argv, env=env) as pid:
        wait_until(lambda: any(spools()), "the spool")
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        helpers = [int(child) for children in lists for child in children.read_text().split()]
        yield Monitor([pid, *helpers], lambda: count_samples(spools()), free_bytes)


@contextlib.contextmanager
def agent(
    folder: Path, store: str, options: Argv, env: Mapping[str, str] | None = None
) -> Iterator[Monitor]:
    node = folder.name

    def samples() -> int:
        stored: int = sql(store, "SELECT count(*) FROM sample WHERE node = %s", node)[0][0]
        return stored + count_samples(folder.glob("samples/*.open"))

    argv = (PROGRAM, "agent", "--store", store, "--node", node, "--spool-dir", folder, *options)
    with running(*argv, env=env) as pid:
        wait_until(samples, "the agent's first sample")
        yield Monitor([pid], samples)


@contextlib.contextmanager
def collectd(folder: Path, interval: float) -> Iterator[Monitor]:
    folder.mkdir()
    home = PEERS / "debian/usr"
    (folder / "collectd.conf").write_text(
        f'BaseDir "{folder}"\nPluginDir "{home}/lib/collectd"\nHostname "node"\n'
        f'TypesDB "{home}/share/collectd/types.db"\nInterval {interval}\n'
        "LoadPlugin cpu\nLoadPlugin memory\nLoadPlugin csv\n"
    )

    def free() -> list[float]:
        files = folder.glob("**/memory-free-*")
        return [float(row.split(",")[1]) for path in files for row in path.read_text().split()[1:]]

    with running(home / "sbin/collectd", "-f", "-C", folder / "collectd.conf") as pid:
        wait_until(free, "collectd's first sample")
        yield Monitor([pid], lambda: len(free()), lambda: statistics.mean(free()))


@contextlib.contextmanager
def node_exporter(interval: float) -> Iterator[Monitor]:
    """The scraper's own work does not count."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        address = f"127.0.0.1:{unused.getsockname()[1]}"
    free: list[float] = []
    stopped = threading.Event()

    def scrape() -> None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while not stopped.wait(interval):
            with contextlib.suppress(OSError), direct.open(f"http://{address}/metrics") as page:
                free.append(float(re.findall(rb"\nnode_memory_MemFree_bytes (.+)", page.read())[0]))

    with running(
        PEERS / "debian/usr/bin/prometheus-node-exporter",
        *("--collector.disable-defaults", "--collector.cpu", "--collector.meminfo"),
        *("--web.disable-exporter-metrics", f"--web.listen-address={address}"),
    ) as pid:
        threading.Thread(target=scrape, daemon=True).start()
        try:
            wait_until(lambda: free, "node_exporter's first sample")
            yield Monitor([pid], lambda: len(free), lambda: statistics.mean(free))
        finally:
            stopped.set()
