"""What a sample costs `run` and `agent`, beside collectd and node_exporter."""

import contextlib
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

import monitors
from guarding import driver_environment
from harness import FakeGpus
from large_node import write_large_node
from measuring import BUILD, PROGRAM, Table, require_close, timed, wait_until
from monitors import Monitor
from postgres import Postgres, sql

INTERVAL = 0.25
IN_STEP = ("--sample-interval-seconds", INTERVAL)
NO_SHIPPING = ("--flush-interval-seconds", 3600)
OTHER_PROCESSES = 2000


@contextlib.contextmanager
def cluster_store() -> Iterator[str]:
    with contextlib.closing(Postgres()) as server:
        timed(PROGRAM, "db", "migrate", "--store", server.url())
        yield server.url()


def peers_sources(folder: Path) -> tuple[object, ...]:
    """Options for a sysroot that has this machine's CPU and memory files alone."""
    (folder / "root/proc").mkdir(parents=True)
    for name in ("stat", "meminfo"):
        (folder / "root/proc" / name).symlink_to(f"/proc/{name}")
    return ("--sysroot", folder / "root")


def microseconds_a_sample(all_: Mapping[str, Monitor], seconds: float = 20) -> dict[str, float]:
    """Side by side, so that all have the same machine."""
    before = {name: (one.cpu_seconds(), one.samples()) for name, one in all_.items()}
    time.sleep(seconds)
    return {
        name: 1e6 * (one.cpu_seconds() - before[name][0]) / (one.samples() - before[name][1])
        for name, one in all_.items()
    }


@contextlib.contextmanager
def other_processes() -> Iterator[None]:
    sleepers = [subprocess.Popen(["sleep", "600"]) for _ in range(OTHER_PROCESSES)]
    try:
        yield
    finally:
        for sleeper in sleepers:
            sleeper.kill()
            sleeper.wait()


def beside_peers(table: Table, folder: Path) -> None:
    table.heading(f"sample: CPU time of all processes, for one sample each {INTERVAL} s")
    options = (*peers_sources(folder), *IN_STEP)
    with cluster_store() as store, contextlib.ExitStack() as stack:
        all_ = {
            "collectd": stack.enter_context(monitors.collectd(folder / "collectd", INTERVAL)),
            "node_exporter": stack.enter_context(monitors.node_exporter(INTERVAL)),
            "run": stack.enter_context(monitors.run(folder / "run", options)),
            "agent": stack.enter_context(
                monitors.agent(folder / "agent", store, (*options, *NO_SHIPPING))
            ),
        }
        cost = microseconds_a_sample(all_)
        free = {name: one.free_bytes() for name, one in all_.items() if one.free_bytes}
        for name in ("collectd", "node_exporter"):
            require_close(f"free memory ({name})", free["run"], free[name], 0.01)
            table.row(name, f"{cost[name]:.0f} us, {all_[name].pss_mb():.1f} MB")
        with other_processes():
            crowded = microseconds_a_sample(all_)
    for name in ("run", "agent"):
        table.row(name, f"{cost[name]:.0f} us")
        table.target(f"{name}, against collectd", cost[name] / cost["collectd"], "x", most=0.333)
        table.row(f"{name}, among {OTHER_PROCESSES} more processes", f"{crowded[name]:.0f} us")


def with_default_sources(table: Table, folder: Path) -> None:
    table.heading(f"sample: every source of this machine, for one sample each {INTERVAL} s")
    with (
        cluster_store() as store,
        monitors.run(folder / "run", IN_STEP) as run,
        monitors.agent(folder / "agent", store, (*IN_STEP, *NO_SHIPPING)) as agent,
    ):
        for name, cost in microseconds_a_sample({"run": run, "agent": agent}).items():
            table.row(name, f"{cost:.0f} us")


def on_a_large_node(table: Table, folder: Path) -> None:
    table.heading("sample: 256 threads, 4 GPUs and every source; the hardware is made up")
    gpus = FakeGpus(folder)
    for _ in range(3):
        gpus.add()
    env = {**driver_environment(gpus), "LD_PRELOAD": str(BUILD / "bench/libsoftware_pmu.so")}
    options = ("--sysroot", write_large_node(folder / "root"), *IN_STEP)
    with cluster_store() as store:
        starts = {
            "run": monitors.run(folder / "run", (*options, "--max-raw-mb", 1000), env),
            "agent": monitors.agent(folder / "agent", store, (*options, *NO_SHIPPING), env),
            "agent, shipping each sample": monitors.agent(
                folder / "shipping", store, (*options, "--flush-interval-seconds", INTERVAL), env
            ),
        }
        for name, start in starts.items():
            with start as monitor:
                cost = microseconds_a_sample({name: monitor}, 10)[name]
                table.row(name, f"{cost:.0f} us, {monitor.pss_mb():.1f} MB")
        ((readings, missing),) = sql(
            store, "SELECT cardinality(names), missing FROM sample_layout ORDER BY 1 DESC LIMIT 1"
        )
    lacking = [name for name in missing if not name.startswith("gpu_")]
    table.row("readings in a sample", f"{readings}; lacking: {', '.join(lacking) or 'none'}")


def a_million_samples(table: Table, folder: Path) -> None:
    table.heading("sample: memory (PSS) of all processes, each monitor alone, sampling flat out")
    options = (*peers_sources(folder), "--sample-interval-seconds", 1e-5)
    with cluster_store() as store:
        starts = {
            "run": monitors.run(folder / "run", (*options, "--max-raw-mb", 1e5)),
            "agent": monitors.agent(
                folder / "agent", store, (*options, "--flush-interval-seconds", 0.02)
            ),
        }
        for name, start in starts.items():
            with start as monitor:
                early = memory_after(monitor, 20_000)
                late = memory_after(monitor, 1_000_000)
            table.row(f"{name}, after 20,000 samples", f"{early:.1f} MB")
            table.target(f"{name}, after a million", late, " MB", most=12)


def memory_after(monitor: Monitor, samples: int) -> float:
    def is_there() -> bool:
        time.sleep(samples / 200_000)  # Counting takes a while too.
        return monitor.samples() >= samples

    wait_until(is_there, f"{samples} samples", 1200)
    return monitor.pss_mb()
