"""Crashes and hangs: the job is launched again, and its owner is told why it stopped."""

import os
import signal
import subprocess
import sys

import pytest
from cluster_site import write_files
from harness import PROGRAM, TESTS, TRAINER, await_frozen, wait_for
from mortal import MORTAL, befall, ending_of
from stored_data import succeed

HUNG = (137, "failed", "hang")
THROWS = r"""
#include <jobwarden/checkpoint.hpp>
int main() {
  jobwarden::Checkpointer checkpoints([](const auto&) {});
  throw std::range_error("too far\nmore");
}
"""
SAVES_AND_FAILS = """
echo "$*" >> launches
[ "$JOBWARDEN_ATTEMPT" = 2 ] && exit 0
echo weights > checkpoints/step-$JOBWARDEN_ATTEMPT.pt
exit 3
"""


def test_a_crash_costs_only_the_work_since_the_last_save(jobwarden, trainer):
    run = jobwarden.start("--retries", 2, "--checkpoint-every-seconds", 0.1, command=MORTAL)
    for launch in (1, 2):
        wait_for(lambda n=launch: any(it["attempt"] == n - 1 for it in trainer.logged("saved")))
        befall(jobwarden, "crash")
        resumed = trainer.await_start(launch + 1)
        last = [it for it in trainer.logged("saved") if it["attempt"] < launch][-1]
        assert resumed["step"] == last["step"]
        assert resumed["at"] - last["at"] > launch
    trainer.finish()
    assert ending_of(run) == (0, "completed", None)
    assert run.report["job"]["retries"] == 2


def test_two_failures_without_a_checkpoint_between_them_are_the_end(jobwarden, tmp_path):
    write_files(tmp_path, {"checkpoints/other-run.pt": "weights"})
    run = jobwarden.start("--retries", 5, command=["sh", "-c", 'echo "[$*]"; exit 3', "sh"])
    assert ending_of(run) == (3, "failed", None)
    assert run.stdout == "[]\n[]\n"
    assert "failed twice" in run.stderr


@pytest.mark.parametrize(("retries", "code", "launches"), [(5, 0, 3), (1, 3, 2)])
def test_checkpoints_that_nobody_asked_for_count(jobwarden, tmp_path, retries, code, launches):
    options = ("--retries", retries, "--resume-args", "--from {checkpoint}", "--max-restarts", 0)
    run = jobwarden.start(*options, command=["sh", "-c", SAVES_AND_FAILS, "sh"])
    assert run.wait() == code
    resumes = [f"--from {tmp_path}/checkpoints/step-{at}.pt" for at in range(launches - 1)]
    assert (tmp_path / "launches").read_text().splitlines() == ["", *resumes]


def test_a_cancelled_job_is_not_retried(jobwarden, trainer):
    run = jobwarden.start("--retries", 3)
    os.kill(trainer.await_start()["pid"], signal.SIGTERM)
    run.await_message("retry 1")
    run.process.terminate()
    assert ending_of(run) == (143, "cancelled", "signal")


def test_a_retry_waits_for_a_hot_gpu(jobwarden, gpu, trainer):
    run = jobwarden.start("--retries", 1)
    os.kill(trainer.await_start()["pid"], signal.SIGKILL)
    run.await_message("retry 1")
    gpu.set(95)
    gpu.await_reads(80)
    assert len(trainer.logged("start")) == 1
    gpu.set(60)
    trainer.await_start(2)


def test_a_hung_helper_prints_its_stacks_and_is_retried(jobwarden, trainer):
    options = ("--hang-timeout-seconds", 1, "--checkpoint-every-seconds", 0.2, "--retries", 1)
    run = jobwarden.start(*options, command=MORTAL)
    trainer.await_event("saved")
    befall(jobwarden, "hang")
    assert trainer.await_start(2)["step"] > 0
    assert "in stuck_with_the_lock" in run.stderr
    befall(jobwarden, "hang")
    assert ending_of(run) == HUNG
    assert run.report["job"]["last_checkpoint"]["work_after_s"] < 1.5


def test_saves_and_pauses_are_no_hang(jobwarden, gpu, trainer):
    slow = [*MORTAL, "--every-steps", 5, "--save-seconds", 1.5]
    run = jobwarden.start("--hang-timeout-seconds", 1, "--on-hot", "freeze", command=slow)
    pid = trainer.await_event("saved")["pid"]
    gpu.set(95)
    await_frozen(pid)
    gpu.await_reads(80)
    gpu.set(60)
    trainer.await_event("saved", 2)
    trainer.finish()
    assert ending_of(run) == (0, "completed", None)


@pytest.mark.parametrize("busy", ["cpu", "gpu"])
def test_without_a_helper_work_is_the_sign_of_life(jobwarden, gpu, tmp_path, busy):
    spin = "while [ ! -e idle ]; do :; done; " * (busy == "cpu")
    gpu.set(utilization=80 * (busy == "gpu"))
    run = jobwarden.start("--hang-timeout-seconds", 1, command=["sh", "-c", spin + "sleep 60"])
    gpu.await_reads(120)
    assert run.process.poll() is None
    (tmp_path / "idle").touch()
    gpu.set(utilization=0)
    assert ending_of(run) == HUNG


@pytest.mark.parametrize(
    ("message", "kind"),
    [("bad key s3cret\nmore", "exception"), ("CUDA out of memory. s3cret", "gpu_out_of_memory")],
)
@pytest.mark.parametrize("options", [(), ("--store-command",)])
def test_an_exceptions_first_line_stays_out_of_a_shared_store(
    jobwarden, any_store, trainer, message, kind, options
):
    run = jobwarden.start(*options, command=[*MORTAL, "--every-steps", 2])
    trainer.await_event("saved")
    befall(jobwarden, "crash", message)
    assert ending_of(run) == (1, "failed", kind)
    assert run.report["job"]["cause"]["text"].endswith(f"RuntimeError: {message.splitlines()[0]}")
    assert run.json_path.stat().st_mode & 0o077 == 0
    assert "Traceback" in run.stderr
    lines = succeed(jobwarden, "report", "last").stdout.splitlines()
    assert lines[1].startswith("Cause")
    stored = jobwarden.json("report", "last")["job"]
    assert "RuntimeError" in stored["cause"]["text"]
    assert ("s3cret" in stored["cause"]["text"]) == bool(options or "://" not in any_store)
    assert stored["last_checkpoint"] == run.report["job"]["last_checkpoint"]


def test_a_store_file_that_others_can_read_is_shared(jobwarden, tmp_path):
    succeed(jobwarden, "db", "migrate", "--store", "lab.db")
    (tmp_path / "lab.db").chmod(0o664)
    script = "import jobwarden.checkpoint; raise KeyError('s3cret')"
    run = jobwarden.start(
        "--store", "lab.db", command=["sh", "-c", f'{sys.executable} -c "{script}"; exit 1']
    )
    assert ending_of(run) == (1, "failed", "exception")
    assert b"KeyError" in (tmp_path / "lab.db").read_bytes()
    assert b"s3cret" not in (tmp_path / "lab.db").read_bytes()


@pytest.mark.parametrize(
    ("cgroup", "counts", "ending", "kind"),
    [
        ("user.slice", True, "kill -9 $$", "out_of_memory"),
        ("user.slice", True, "exit 1", None),
        ("user.slice", False, "kill -9 $$", "signal"),
        ("slurmstepd.scope/job_7", True, "exit 1", "out_of_memory"),
    ],
)
def test_the_cgroup_tells_a_lack_of_memory(jobwarden, tmp_path, cgroup, counts, ending, kind):
    events = f"sys/fs/cgroup/{cgroup}/memory.events"
    write_files(tmp_path / "root", {"proc/self/cgroup": f"0::/{cgroup}/task", events: "oom_kill 4"})
    script = f"echo oom_kill {4 + counts} > root/{events}; {ending}"
    run = jobwarden.start("--sysroot", "root", command=["sh", "-c", script])
    assert ending_of(run)[2] == kind


def test_a_closed_terminal_is_named(jobwarden, trainer):
    run = jobwarden.start()
    trainer.await_start()
    run.process.send_signal(signal.SIGHUP)
    assert ending_of(run) == (129, "cancelled", "hangup")


@pytest.mark.parametrize("reboots", [False, True])
def test_a_killed_run_still_knows_its_last_checkpoint(jobwarden, trainer, reboots):
    run = jobwarden.start("--checkpoint-every-seconds", 0.1, command=TRAINER)
    trainer.await_start()
    wait_for(lambda: jobwarden.json("jobs") and jobwarden.json("jobs")[0]["job"]["last_checkpoint"])
    run.process.kill()
    run.wait()
    if reboots:
        (jobwarden.folder / "boot").write_text("another\n")
        script = 'mount --bind boot /proc/sys/kernel/random/boot_id && exec "$0" jobs'
        assert jobwarden.launch(["unshare", "-rm", "sh", "-c", script, PROGRAM]).wait() == 0
    job = jobwarden.json("report", "last")["job"]
    assert (job["state"], bool(job["last_checkpoint"])) == ("interrupted", True)
    assert (job["cause"] or {}).get("kind") == ("node_failure" if reboots else None)


def test_the_cpp_helper_passes_on_an_exception(jobwarden, tmp_path):
    (tmp_path / "main.cpp").write_text(THROWS)
    include = TESTS.parent / "include"
    subprocess.run(["c++", "-std=c++20", f"-I{include}", "main.cpp"], cwd=tmp_path, check=True)
    run = jobwarden.start(command=["sh", "-c", "ulimit -c 0; exec ./a.out"])
    assert ending_of(run) == (134, "failed", "exception")
    assert run.report["job"]["cause"]["text"] == "it raised std::range_error: too far"
    assert "terminate called" in run.stderr
