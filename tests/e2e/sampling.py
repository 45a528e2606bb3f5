"""For tests that watch a run take samples."""

from harness import wait_for

CORE_METRICS = {
    *("mem_bandwidth", "l3_bandwidth", "l3_miss_rate", "flops", "ipc", "cache_miss_rate"),
    *("cache_miss_ratio", "energy_sum", "mem_free", "mem_dirty", "cpu_usage_user"),
    *("cpu_usage_system", "rcv_data", "xmit_data"),
}
OFTEN = ("--sample-interval-seconds", 0.02)


def spools(jobwarden):
    return sorted(jobwarden.store.parent.glob("jobs.db.raw/*.spool"))


def await_samples(jobwarden, size=4000, spool=None):
    """Waits until the spool has grown by this many bytes: some ten rounds."""
    (spool,) = [spool] if spool else wait_for(lambda: spools(jobwarden), "the spool")
    goal = spool.stat().st_size + size
    wait_for(lambda: spool.stat().st_size >= goal, "samples")
    return spool
