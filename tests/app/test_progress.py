"""jobwarden.log, labels, and the comparison of many jobs."""

import csv
import os
import subprocess
import sys
import types
from pathlib import Path

import pytest
from harness import await_gone, one_line_error, wait_for
from steering import QUICK_SAMPLES, python, watched

TRAINING = """
import sys, time, jobwarden
first, last = map(int, sys.argv[1:])
began = time.monotonic()
for step in range(first, last + 1):
    time.sleep(max(0, began + (step - first) / 40 - time.monotonic()))
    jobwarden.log(step=step, loss=1 / step, tokens=step * 1000, lr=0.1)
"""


def train(jobwarden, first, last, *options):
    run = jobwarden.start(*QUICK_SAMPLES, *options, command=[*python(TRAINING), first, last])
    assert run.wait() == 0, run.stderr
    return run


def test_the_report_has_steps_their_rate_and_their_energy(jobwarden, gpu, any_store):
    gpu.set(power_mw=200_000)
    run = train(jobwarden, 1001, 1080)
    progress = run.report["progress"]
    joules = run.report["energy"]["gpu_j"]
    assert progress == {
        "steps": 1080,
        "steps_done": 80,
        "steps_per_s": pytest.approx(40, rel=0.15),
        "joules_per_step": pytest.approx(joules / 80),
        "tokens": 1_080_000,
        "tokens_done": 80_000,
        "tokens_per_s": pytest.approx(40_000, rel=0.15),
        "joules_per_token": pytest.approx(joules / 80_000),
        "loss": 1 / 1080,
    }
    assert run.report["metrics"]["step_rate"]["median_avg"] == pytest.approx(40, rel=0.2)
    assert "1080 steps (80 in this run)" in run.stderr
    assert jobwarden.json("report", "last")["progress"] == progress
    assert jobwarden.json("jobs", "--where", f"joules_per_step>{joules / 81}")


def test_a_silent_job_has_no_progress_and_one_without_power_no_joules(jobwarden):
    run = jobwarden.start(command=["true"])
    run.wait()
    assert run.report["progress"] is None
    assert train(jobwarden, 1, 3).report["progress"]["joules_per_step"] is None


def test_any_language_can_report_and_a_flood_loses_neither_end(jobwarden):
    script = 'seq -f "step=%.0f" 11 300000 >>"$JOBWARDEN_PROGRESS"; echo "$JOBWARDEN_PROGRESS"'
    run = jobwarden.start(command=["sh", "-c", script])
    assert run.wait() == 0
    assert (run.report["progress"]["steps"], run.report["progress"]["steps_done"]) == (
        300_000,
        299_990,
    )
    assert run.report["warnings"] == []
    assert not Path(run.stdout.strip()).exists()


def test_the_cpp_helper_reports_its_steps(jobwarden):
    run = jobwarden.start(command=[os.environ["JOBWARDEN_TEST_CPP_EXAMPLE"]])
    step = wait_for(lambda: (watched(jobwarden) or [{}])[0].get("step"))
    run.process.terminate()
    run.wait()
    assert run.report["progress"]["steps"] >= step
    assert run.report["progress"]["loss"] is not None


def test_a_killed_run_keeps_its_progress_and_leaves_no_file(jobwarden):
    script = 'echo step=7 >>"$JOBWARDEN_PROGRESS"; echo "$JOBWARDEN_PROGRESS"; exec sleep 60'
    run = jobwarden.start("--tag", "lr=3", command=["sh", "-c", script])
    wait_for(lambda: (jobwarden.json("jobs") or [{}])[0].get("progress"))
    keeper = run.helper("keeper")
    run.process.kill()
    await_gone(keeper)
    report = jobwarden.json("report", "last")
    assert (report["progress"]["steps"], report["job"]["tags"]) == (7, {"lr": "3"})
    assert not Path(run.stdout.strip()).exists()


@pytest.mark.parametrize("target", [None, "/nowhere/file", "/dev/full", "fifo"])
def test_log_neither_raises_nor_waits(tmp_path, target):
    os.mkfifo(tmp_path / "fifo")
    code = "import jobwarden; jobwarden.log(); jobwarden.log(step=10**400, loss=object(), tokens=1)"
    env = {
        "PYTHONPATH": os.environ["PYTHONPATH"],
        **({"JOBWARDEN_PROGRESS": target} if target else {}),
    }
    done = subprocess.run(
        python(code), env=env, cwd=tmp_path, capture_output=True, timeout=30, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert [path.name for path in tmp_path.iterdir()] == ["fifo"]


def test_log_does_not_wait_for_a_tensor_on_a_gpu(tmp_path, monkeypatch):
    from jobwarden import _progress

    arrived = []

    class Tensor:
        is_cuda, device = True, "cuda:0"

        def detach(self):
            return self

        def to(self, device, non_blocking):
            assert (device, non_blocking) == ("cpu", True)
            return 0.25

    event = types.SimpleNamespace(record=lambda _: None, query=lambda: bool(arrived))
    cuda = types.SimpleNamespace(
        Event=lambda: event, current_stream=str, is_current_stream_capturing=bool
    )
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    monkeypatch.setattr(_progress, "_under_way", {})
    monkeypatch.setenv("JOBWARDEN_PROGRESS", str(tmp_path / "lines"))
    (tmp_path / "lines").touch()
    for step in (1, 2, 3):
        arrived += [True] * (step == 3)
        _progress.log(step=step, loss=Tensor())
    assert (tmp_path / "lines").read_text().split() == [
        "step=1.0",
        "step=2.0",
        "step=3.0",
        "loss=0.25",
    ]


def test_tags_find_jobs_and_steps_sort_them(jobwarden, any_store):
    for name, steps, tags in (("a", 5, ["lr=0.1", "x=%,_'"]), ("b", 9, ["lr=0.10"]), ("c", 2, [])):
        train(jobwarden, 1, steps, "--job-id", name, *(f"--tag={tag}" for tag in tags))

    def ids(*options):
        return "".join(report["job"]["id"] for report in jobwarden.json("jobs", *options))

    assert ids("--tag", "lr=0.1") == ids("--tag", "lr", "--tag", "x=%,_'") == "a"
    assert ids("--tag", "lr") == "ba"
    assert ids("--tag", "r") == ids("--tag", "x=%") == ""
    assert ids("--sort", "steps") == "bac"
    assert "lr=0.1, x=%,_'" in jobwarden.call("jobs").stdout


@pytest.mark.parametrize("tag", ["plain", "=1", "two words=1", "a=\x1b[2J", "a=" + "x" * 200])
def test_a_bad_tag_is_refused_before_the_launch(jobwarden, tag):
    one_line_error(jobwarden.call("run", "--tag", tag, "--", "echo", "ran"), "--tag")


def test_compare_takes_any_number_of_jobs(jobwarden):
    names = [f"j{steps}" for steps in range(2, 7)]
    for name in names:
        train(jobwarden, 1, name[1:], "--job-id", name, "--tag", f"n={name}")
    train(jobwarden, 1, 9, "--name", "resnet")
    assert jobwarden.json("compare", "j2", "resnet")["totals"]["steps"]["b"] == 9
    compared = jobwarden.json("compare", *names)
    assert [compared[letter]["id"] for letter in "abcde"] == names
    steps = compared["totals"]["steps"]
    assert (steps["a"], steps["e"], steps["change_percent"], steps["change_percent_e"]) == (
        2,
        6,
        50,
        200,
    )
    rows = list(csv.DictReader(jobwarden.call("compare", *names, "--csv", "-").stdout.splitlines()))
    assert [row["d"] for row in rows if row["name"] == "steps"] == ["5"]
    text = jobwarden.call("compare", *names).stdout
    assert "E  Job j6 (n=j6)" in text
    assert max(map(len, text.splitlines())) <= 80


def test_reports_go_on_after_the_file_was_removed(jobwarden):
    code = """
import os, time, jobwarden
os.unlink(path := os.environ["JOBWARDEN_PROGRESS"])
while not os.path.exists(path):
    time.sleep(0.01)
jobwarden.log(step=7)
"""
    run = jobwarden.start(command=python(code))
    assert run.wait() == 0
    assert run.report["progress"]["steps"] == 7


def test_a_job_may_write_the_file_anew_each_time(jobwarden):
    lines = 'for step in $(seq 30); do echo "step=$step" >"$JOBWARDEN_PROGRESS"; sleep 0.02; done'
    run = jobwarden.start(command=["sh", "-c", lines])
    assert run.wait() == 0
    assert run.report["progress"]["steps"] == 30


@pytest.mark.parametrize("text", [r"step=1\rstep=2\rstep=3\r", r"step=1\nstep=2\nstep=3"])
def test_any_line_ending_or_none_will_do(jobwarden, text):
    run = jobwarden.start(command=["sh", "-c", f'printf "{text}" >>"$JOBWARDEN_PROGRESS"'])
    assert run.wait() == 0
    assert run.report["progress"]["steps_done"] == 3
