"""What `run` measures and keeps, and that none of it can harm the job."""

import fcntl
import os
import re
import resource
import sys
import time
from pathlib import Path

import pytest
from harness import assert_guarded_to_its_own_exit, await_gone, replace_file, strict_json, wait_for
from sampling import CORE_METRICS, OFTEN, await_samples, spools


def test_the_node_and_the_gpu_are_sampled_stored_and_replayable(jobwarden, gpu, trainer, tmp_path):
    proc = tmp_path / "root/proc"
    proc.mkdir(parents=True)
    (proc / "meminfo").write_text("MemTotal: 9 kB\nMemFree:  2000000 kB\nDirty:  1000 kB\n")
    (proc / "stat").write_text(
        "cpu  100 100 100 100 100 100 100 100 100 100\ncpu0 1 1 1 1 1 1 1 1\n"
    )
    gpu.set(
        61,
        memory_temp=78,
        utilization=97,
        power_mw=250_500,
        memory_used=8 * 10**9,
        clock_reasons=0x44,
    )
    run = jobwarden.start(*OFTEN, "--sysroot", "root", env={"SLURM_JOB_ID": "4711"})
    await_samples(jobwarden)
    # iowait goes down, and guest time is part of user time.
    replace_file(proc / "stat", "cpu  140 110 120 135 95 100 100 100 130 100\n")
    spool = await_samples(jobwarden)
    trainer.finish()
    assert run.wait() == 0

    report = run.report
    expected = {
        "cpu_usage_user": 50,
        "cpu_usage_system": 20,
        "mem_free": 2.048,
        "mem_dirty": 0.001024,
        "gpu_temperature": 61,
        "gpu_memory_temperature": 78,
        "gpu_utilization": 97,
        "gpu_power": 250.5,
        "gpu_memory_used": 8,
        "gpu_thermal_throttle": 100,
    }
    assert {name: report["metrics"][name]["mean"] for name in expected} == pytest.approx(expected)
    assert all(
        (name in report["metrics"]) != (name in report["unavailable"]) for name in CORE_METRICS
    )
    assert report["energy"]["gpu_j"] == pytest.approx(250.5 * report["job"]["duration_s"])
    assert report["energy"]["total_j"] is None
    assert jobwarden.json("report", 4711) == report
    assert jobwarden.json("aggregate", spool)["metrics"] == report["metrics"]


def test_the_jobs_cpu_time_includes_children_that_have_ended(jobwarden):
    burn = "import time\nwhile time.process_time() < 0.3: pass"
    script = 'for i in 1 2 3; do "$@"; done; times'
    run = jobwarden.start(
        *OFTEN,
        "--bucket-seconds",
        3600,
        command=["bash", "-c", script, "sh", sys.executable, "-c", burn],
    )
    assert run.wait() == 0
    by_the_shell = sum(float(seconds) for seconds in re.findall(r"0m([\d.]+)s", run.stdout))
    cores = run.report["metrics"]["job_cpu_cores"]
    assert cores["mean"] * run.report["job"]["duration_s"] == pytest.approx(by_the_shell, abs=0.08)
    assert run.report["warnings"] == []


def test_children_that_nobody_waits_for_count_too(jobwarden):
    code = """
import os, signal, time
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
for _ in range(2):
    reading, writing = os.pipe()
    if os.fork() == 0:
        while time.process_time() < 0.4: pass
        os._exit(0)
    os.close(writing)
    os.read(reading, 1)
"""
    run = jobwarden.start(*OFTEN, "--bucket-seconds", 3600, command=[sys.executable, "-c", code])
    assert run.wait() == 0
    seconds = run.report["metrics"]["job_cpu_cores"]["mean"] * run.report["job"]["duration_s"]
    assert (0.6 < seconds < 1, run.report["warnings"]) == (True, [])


def test_importing_a_runs_spool_keeps_its_outcome(jobwarden):
    jobwarden.call("run", "--job-id", "r1", "--", "sh", "-c", "exit 3")
    jobwarden.json("import", *spools(jobwarden), "--bucket-seconds", 60, "--replace")
    (report,) = jobwarden.json("jobs")
    assert (report["job"]["state"], report["job"]["exit_code"]) == ("failed", 3)
    assert report["metrics"]["mem_free"]["bucket_s"] == 60


def test_memory_shared_with_forked_workers_counts_once(jobwarden, tmp_path):
    code = """
import os, time
block = b'x' * 200_000_000
parent = all(os.fork() for _ in range(3))
if parent: open('forked', 'w').close()
while not os.path.exists('finish'): time.sleep(0.01)
for _ in range(3 if parent else 0): os.wait()
"""
    run = jobwarden.start(*OFTEN, command=[sys.executable, "-c", code])
    wait_for((tmp_path / "forked").exists)
    forked_at = time.time()
    spool = await_samples(jobwarden)

    def memory_since_the_fork():
        return jobwarden.json("aggregate", spool, "--start", forked_at)["metrics"].get("job_memory")

    assert 0.2 < wait_for(memory_since_the_fork)["max_p90"] < 0.25
    (tmp_path / "finish").touch()
    assert run.wait() == 0


def test_the_json_goes_beside_the_store_and_its_path_is_printed(jobwarden):
    done = jobwarden.call("run", "--job-id", "../../x", "--", "true")
    path = Path(re.search(r"JSON: (.*)", done.stderr)[1])
    assert path.parent == jobwarden.store.parent
    assert strict_json(path.read_text())["job"]["id"] == "../../x"


def test_json_on_standard_output(jobwarden):
    done = jobwarden.call("run", "--json", "-", "--", "true")
    assert strict_json(done.stdout)["job"]["state"] == "completed"


def test_a_killed_run_leaves_its_samples(jobwarden, trainer):
    run = jobwarden.start(*OFTEN, "--job-id", "killed")
    start = trainer.await_start()
    spool = await_samples(jobwarden)
    run.process.kill()
    await_gone(start["pid"])
    report = jobwarden.json("import", spool)
    assert (report["job"]["id"], report["metrics"]["gpu_temperature"]["mean"]) == ("killed", 60)


def test_a_long_run_widens_its_interval(jobwarden, trainer):
    run = jobwarden.start("--sample-interval-seconds", 0.005, "--max-raw-mb", 0.05)
    await_samples(jobwarden, 12_000)
    trainer.finish()
    assert run.wait() == 0
    free = run.report["metrics"]["mem_free"]
    assert free["bucket_s"] is None
    assert free["coverage"] > 0.5


def test_raw_readings_expire_by_age_and_size_unless_in_use(jobwarden):
    folder = jobwarden.store.with_name("jobs.db.raw")
    folder.mkdir(parents=True)
    for name, days in [("new.spool", 1), ("large.spool", 2), ("held.spool", 3), ("notes.txt", 99)]:
        (folder / name).write_bytes(b"x" * 600_000)
        os.utime(folder / name, (0, time.time() - days * 86400))
    with open(folder / "held.spool") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        jobwarden.call("run", "--job-id", "1", "--keep-raw-mb", 1, "--", "true")
    assert sorted(path.name for path in folder.glob("[a-z]*")) == [
        "held.spool",
        "new.spool",
        "notes.txt",
    ]
    jobwarden.call("run", "--job-id", "2", "--keep-raw-days", 2, "--", "true")
    assert sorted(path.name for path in folder.glob("[a-z]*")) == ["new.spool", "notes.txt"]
    assert len(jobwarden.json("jobs")) == 2


@pytest.mark.parametrize("store", ["nvml.state/jobs.db", "bin", "postgresql://localhost/jobs"])
def test_an_unusable_store_costs_only_the_storing(jobwarden, gpu, trainer, store):
    run = jobwarden.start("--store", store)
    assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert "was not stored" in run.stderr
    assert "mem_free" in run.stderr
    assert "mem_free" in run.report["metrics"]


def test_a_full_disk_does_not_change_the_exit_code(jobwarden):
    done = jobwarden.call(
        *("run", "--json", "out.json", "--", "sh", "-c", "exit 5"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert done.returncode == 5
    for words in ("failed after", "JSON was not written", "was not stored"):
        assert words in done.stderr
    assert list(jobwarden.folder.glob("*.json")) + list(jobwarden.folder.glob(".*tmp")) == []


def test_an_unreadable_sysroot_costs_only_its_metrics(jobwarden):
    run = jobwarden.start("--sysroot", "nowhere", command=["true"])
    assert run.wait() == 0
    assert "nowhere/proc/meminfo" in run.report["unavailable"]["mem_free"]


@pytest.mark.parametrize("stream", ["full pipe", "broken pipe", "closed"])
def test_standard_error_cannot_hold_up_the_guard(jobwarden, gpu, trainer, stream):
    reading, writing = os.pipe()
    os.write(writing, b"x" * fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ))
    with os.fdopen(reading) as reader, os.fdopen(writing, "w") as writer:
        if stream == "broken pipe":
            reader.close()
        run = jobwarden.start(
            stderr=writer, preexec_fn=(lambda: os.close(2)) if stream == "closed" else None
        )
        assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert run.events == ["pause", "resume"]
