"""A step of the wall clock, a suspend and a reboot give no false rate."""

import contextlib
import os
import signal
import threading
import time

import pytest
from cluster_site import write_files
from harness import FAKE_SYSTEM, await_frozen, replace_file
from sampling import OFTEN, await_samples

HOURS = 8 * 3600


class SteadyNode:
    """A sysroot whose InfiniBand port receives 1 GB/s, and a wall clock that can be set."""

    def __init__(self, folder):
        self.root = folder / "node"
        self.offset = folder / "wall-offset"
        self.env = {**FAKE_SYSTEM, "FAKE_WALL_OFFSET": str(self.offset)}
        self.origin = time.monotonic() - 1000
        self.writing = threading.Lock()
        self.set_clock(0)
        self.count(0)
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.work)
        self.thread.start()

    def work(self):
        while not self.stopped.wait(0.002):
            self.count(0)

    def count(self, extra_seconds):
        with self.writing:
            self.origin -= extra_seconds
            words = int((time.monotonic() - self.origin) * 1e9 / 4)
            write_files(self.root, {"sys/class/infiniband/a/ports/1/counters/port_rcv_data": words})

    def set_clock(self, seconds_ahead):
        replace_file(self.offset, str(seconds_ahead))

    def close(self):
        self.stopped.set()
        self.thread.join()


@pytest.fixture
def node(tmp_path):
    with contextlib.closing(SteadyNode(tmp_path)) as steady:
        yield steady


def run_through(jobwarden, trainer, node, upheaval):
    began = time.monotonic()
    run = jobwarden.start(*OFTEN, "--sysroot", node.root, env=node.env)
    trainer.await_start()
    await_samples(jobwarden, 8000)
    upheaval(run)
    await_samples(jobwarden, 8000)
    trainer.finish()
    assert run.wait() == 0
    assert run.report["job"]["duration_s"] < time.monotonic() - began
    assert run.events == []
    # A false rate would be off by a factor of thousands.
    assert 0.2 < run.report["metrics"]["rcv_data"]["mean"] < 5
    return run.report


@pytest.mark.parametrize("step", [HOURS, -HOURS])
def test_a_step_of_the_wall_clock(jobwarden, trainer, node, step):
    report = run_through(jobwarden, trainer, node, lambda run: node.set_clock(step))
    assert any("set forward" in warning for warning in report["warnings"]) == (step > 0)


def test_a_suspend_during_which_a_counter_goes_on(jobwarden, trainer, node):
    def suspend(run):
        probe = run.helper("probe")
        with stopped(probe):
            node.set_clock(HOURS)
            node.count(HOURS)

    report = run_through(jobwarden, trainer, node, suspend)
    assert any("suspended" in warning for warning in report["warnings"])


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        await_frozen(pid)
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("reboots", [False, True])
def test_a_clusters_node_whose_clock_goes_back_over_its_own_samples(site, reboots):
    """tests/cluster/test_worker.py has the steps forward."""
    site.add_samples("n1", range(11), {"port_rcv_bytes": lambda minute: 60 * 10**9 * minute})
    site.base -= 330
    later = {"port_rcv_bytes": lambda minute: 60 * 10**9 * (minute + 1000 * reboots)}
    site.add_samples("n1", range(11, 26), later, boot=1 + reboots)
    site.base += 330
    site.job("7", 0, 19)
    site.drain()
    figures = site.report("7")["metrics"]["rcv_data"]
    assert [figures[name] for name in ("min_p10", "mean", "max_p90")] == pytest.approx([1, 1, 1])
