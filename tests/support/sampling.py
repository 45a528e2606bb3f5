"""For tests that watch a run take samples and react to them."""

from harness import await_gone, replace_file, wait_for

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


def write(root, files):
    for name, value in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(root / name, f"{value}\n")


def assert_pauses(run, trainer, heat_up):
    """Returns the pause event."""
    start = trainer.await_start()
    heat_up()
    await_gone(start["pid"])
    run.process.terminate()
    run.wait()
    assert run.events[0] == "pause"
    return run.report["guard"]["events"][0]
