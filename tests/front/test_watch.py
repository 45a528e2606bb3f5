"""watch, as a frame, as JSON, and in a real terminal."""

import shutil
import signal
import subprocess

import pytest
from harness import PROGRAM, await_frozen, one_line_error, require, wait_for
from steering import QUICK_RULES, QUICK_SAMPLES, await_doing, configure, python, watched

COUNTING = """
import itertools, time, jobwarden
for step in itertools.count(1):
    jobwarden.log(step=step, loss=0.25)
    time.sleep(0.01)
"""


@pytest.fixture
def training(jobwarden, gpu):
    configure(jobwarden, QUICK_RULES)
    card = {"power_mw": 412_000, "limit_mw": 700_000, "memory_total": 80 * 10**9}
    gpu.set(71, utilization=98, memory_used=[0, 31 * 10**9], **card)
    gpu.add(40, utilization=0, memory_used=0, **card)
    options = (
        "--job-id",
        "j1",
        "--name",
        "resnet",
        "--gpus",
        "0,1",
        "--time-limit-seconds",
        "7200",
    )
    run = jobwarden.start(*options, *QUICK_SAMPLES, command=python(COUNTING))
    await_doing(jobwarden, "running")
    return run


@pytest.fixture
def terminal(jobwarden, tmp_path):
    require(shutil.which("tmux"), "tmux")

    def tmux(*arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path / "tmux", *map(str, arguments)]
        return subprocess.run(
            command, env=jobwarden.env, capture_output=True, text=True, check=True
        ).stdout

    tmux("new-session", "-d", "-x", 80, "-y", 24, "bash --norc")
    yield tmux
    tmux("kill-server")


def await_screen(terminal, condition):
    def look():
        screen = terminal("capture-pane", "-p")
        return condition(screen) and screen

    return wait_for(look, "the screen")


def test_json_has_all_that_the_frame_has(jobwarden, training):
    def with_findings():
        [job] = watched(jobwarden, "resnet")
        return job["findings"] and job["steps_per_s"] and job

    job = wait_for(with_findings)
    assert (job["job"]["id"], job["doing"], job["loss"]) == ("j1", "running", 0.25)
    assert 7100 < job["time_left_s"] < 7200
    assert job["step"] > 10
    assert job["findings"][0]["rule"] == "idle_gpu"
    assert {**job["gpus"][0], "node": None} == {
        "node": None,
        "gpu": "0",
        "temp_c": 71,
        "pause_threshold_c": 90,
        "utilization_percent": 98,
        "power_w": 412,
        "power_limit_w": 700,
        "memory_used_gb": 31,
        "memory_total_gb": 80,
    }
    frame = jobwarden.call("watch").stdout
    for words in (
        "running  j1  resnet",
        "left",
        "steps/s",
        "71/90 °C",
        "98 %",
        "412/700 W",
        "31/80 GB",
        "idle_gpu",
    ):
        assert words in frame
    assert "\x1b" not in frame
    assert max(map(len, frame.splitlines())) <= 80


def test_without_jobs_it_says_so_and_makes_no_store(jobwarden):
    assert jobwarden.call("watch", "--once").stdout == "No job is running under jobwarden.\n"
    assert watched(jobwarden) == []
    one_line_error(jobwarden.call("watch", "j9"), "no job 'j9' is running")
    assert not jobwarden.store.parent.exists()


def test_readings_are_fresh_however_seldom_the_samples(jobwarden, gpu, trainer):
    gpu.set(utilization=10)
    jobwarden.start("--no-guard", "--sample-interval-seconds", "600")
    await_doing(jobwarden, "running")
    gpu.set(75, utilization=80)
    wait_for(lambda: watched(jobwarden)[0]["gpus"][0]["utilization_percent"] == 80)


def test_a_job_that_does_not_answer_is_not_shown_as_current(jobwarden, training):
    training.process.send_signal(signal.SIGSTOP)
    await_frozen(training.process.pid)
    wait_for(lambda: "No word for" in jobwarden.call("watch").stdout)


def test_it_follows_the_job_and_the_window_and_puts_the_terminal_back(gpu, training, terminal):
    terminal("send-keys", f"{PROGRAM} watch; echo exit=$?; stty -a | grep -o ' icanon'", "Enter")
    await_screen(terminal, lambda screen: "71/90 °C" in screen and "q quits" in screen)
    gpu.set(95)
    await_screen(terminal, lambda screen: "GPU 0 is at 95 °C, and must be below 80" in screen)
    terminal("resize-window", "-x", 130, "-y", 10)
    await_screen(terminal, lambda screen: len(screen.splitlines()[0]) == 130)
    terminal("send-keys", "q")
    screen = await_screen(terminal, lambda screen: "exit=0\n icanon" in screen)
    assert "q quits" not in screen


def test_watching_one_job_ends_with_it(training, terminal):
    terminal("send-keys", f"{PROGRAM} watch j1", "Enter")
    await_screen(terminal, lambda screen: "q quits" in screen)
    training.process.terminate()
    await_screen(terminal, lambda screen: "The job has ended" in screen)
