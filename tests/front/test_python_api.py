"""jobwarden.gpu_temp_guard, in this process where possible and else in a script."""

import os
import re
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import FAKES, TRAINER, await_gone, children_of, process_state, wait_for
from jobwarden.gpu_temp_guard import (
    GPUTelemetryError,
    GPUTempCheckResult,
    GPUTemperatureGuard,
    GPUTempSupervisor,
    read_temperature_from_nvidia_smi,
)

ON = {"enabled": True, "device": "cuda", "poll_interval_seconds": 0.02}
BOTH = pytest.mark.parametrize("kind", [GPUTempSupervisor, GPUTemperatureGuard])


@pytest.fixture(autouse=True)
def _in_the_tests_home(jobwarden, monkeypatch):
    for name in set(os.environ) - set(jobwarden.env):
        monkeypatch.delenv(name)
    for name, value in jobwarden.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(jobwarden.folder)


@pytest.fixture
def start(trainer):
    """Runs a supervisor on another thread."""
    started = []
    with ThreadPoolExecutor() as pool:

        def start(supervisor):
            started.append(supervisor)
            return pool.submit(supervisor.run)

        yield start
        for supervisor in started:
            supervisor.cancel()


@BOTH
@pytest.mark.parametrize(
    "broken",
    [
        {"pause_threshold_c": 0},
        {"pause_threshold_c": float("nan")},
        {"resume_threshold_c": 90},
        {"critical_threshold_c": -1},
        {"poll_interval_seconds": 0},
        {"nvml_device_index": -1},
        {"device": "cuda:x"},
    ],
)
def test_a_broken_rule_is_a_value_error(kind, broken):
    with pytest.raises(ValueError, match=next(iter(broken))):
        kind(**{**ON, "enabled": False, **broken})


def test_the_supervisors_own_rules():
    with pytest.raises(ValueError, match="checkpoint_grace_seconds"):
        GPUTempSupervisor(**ON, checkpoint_grace_seconds=0)
    with pytest.raises(ValueError, match="child_argv"):
        GPUTempSupervisor(**ON, child_argv="python train.py")


@BOTH
def test_the_defaults_are_read_only_and_the_arguments_keyword_only(kind):
    made = kind(enabled=True, device="cuda:0")
    assert (made.pause_threshold_c, made.resume_threshold_c, made.critical_threshold_c) == (
        90,
        80,
        None,
    )
    assert (made.poll_interval_seconds, made.total_pause_events, made.total_paused_seconds) == (
        30,
        0,
        0,
    )
    assert (made.is_active, made.read_temperature_c()) == (True, 60)
    with pytest.raises(AttributeError):
        made.pause_threshold_c = 100
    with pytest.raises(TypeError):
        kind(True, "cuda")


@BOTH
@pytest.mark.parametrize("why", [{"enabled": False}, {"device": "cpu"}, {"device": "mps"}, {}])
def test_inactive(gpu, kind, why):
    gpu.driver(init=0 if why else 9)
    made = kind(**{**ON, **why})
    assert (made.is_active, made.read_temperature_c()) == (False, 0)


@BOTH
def test_a_gpu_that_cannot_be_read_is_an_error_not_a_zero(gpu, kind):
    made = kind(**ON)
    gpu.set(status=15)
    with pytest.raises(GPUTelemetryError, match="lost"):
        made.read_temperature_c()
    assert issubclass(GPUTelemetryError, RuntimeError)
    gpu.set(status=0)
    assert made.read_temperature_c() == 60


@BOTH
def test_a_device_and_an_index_that_differ_are_both_watched(gpu, kind, caplog, monkeypatch):
    gpu.add(50)
    assert kind(enabled=True, device="cuda:1", nvml_device_index=1).read_temperature_c() == 50
    assert caplog.text == ""
    both = kind(enabled=True, device="cuda:1")
    assert (both.read_temperature_c(), "different cards" in caplog.text) == (60, True)
    gpu.set(70, index=1)
    assert both.read_temperature_c() == 70
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert kind(enabled=True, device="cuda").read_temperature_c() == 70


def test_the_devices_card_pauses_the_job(gpu):
    gpu.add(99)
    supervisor = GPUTempSupervisor(
        enabled=True, device="cuda:1", critical_threshold_c=95, child_argv=["true"]
    )
    assert supervisor.run() == 2


@pytest.mark.parametrize("device", ["CUDA", "gpu", 0, None])
def test_a_device_is_guarded_or_reported(device, caplog):
    assert GPUTemperatureGuard(enabled=True, device=device).is_active == (device is not None)
    assert ("not guarded" in caplog.text) == (device is None)


def test_a_missing_program_is_127_and_an_early_cancel_counts():
    assert GPUTempSupervisor(**ON, child_argv=["no-such-launcher", "x"]).run() == 127
    supervisor = GPUTempSupervisor(**ON, child_argv=TRAINER)
    supervisor.cancel()
    assert supervisor.run() == 143


def test_nvidia_smi_alone(jobwarden):
    jobwarden.install("nvidia-smi", 'test "$4" = 2 && echo 71 || echo "[N/A]"')
    assert read_temperature_from_nvidia_smi(nvml_device_index=2) == 71
    with pytest.raises(GPUTelemetryError):
        read_temperature_from_nvidia_smi()


def test_wait_until_safe(gpu, caplog, capfd):
    guard = GPUTemperatureGuard(**ON, critical_threshold_c=95)
    assert guard.last_temperature_c is None
    gpu.set([89, 90, 511, 85, 80, 79, 91, 95, 70])
    calm = guard.wait_until_safe()
    assert (calm, calm.repair_action) == (GPUTempCheckResult(89, False, 0, 0, False), "none")

    paused = guard.wait_until_safe(context="epoch 3")
    assert (paused.temp_c, paused.paused, paused.checks_during_pause) == (79, True, 3)
    assert re.fullmatch(r"thermal_pause_\d+s", paused.repair_action)
    assert "epoch 3" in caplog.text

    critical = guard.wait_until_safe()
    assert re.fullmatch(r"thermal_pause_critical_\d+s", critical.repair_action)
    assert (guard.total_pause_events, guard.last_temperature_c) == (2, 70)
    assert guard.total_paused_seconds == paused.pause_duration_s + critical.pause_duration_s > 0
    assert capfd.readouterr().out == "", "NVML's banner must not reach the host's output"


def test_wait_until_safe_gives_up_on_a_lost_gpu(gpu):
    guard = GPUTemperatureGuard(**ON)
    gpu.set([95, 511])
    with pytest.raises(GPUTelemetryError):
        guard.wait_until_safe()


def test_run_pauses_and_resumes_while_other_threads_run_and_the_log_hangs(start, gpu, trainer):
    log_may_go_on = threading.Event()
    lines = []
    supervisor = GPUTempSupervisor(
        **ON,
        child_argv=TRAINER[-1:],
        child_env={"TEST_HOME": str(trainer.folder)},
        log_fn=lambda line: log_may_go_on.wait(60) and lines.append(line),
    )
    running = start(supervisor)
    first = trainer.await_start()
    gpu.set(95)
    await_gone(first["pid"])
    gpu.set(60)
    second = trainer.await_start(2)
    assert supervisor.total_pause_events == 1
    log_may_go_on.set()
    trainer.finish(4)
    assert running.result(30) == 4
    assert second["argv"] == ["--resume-from-checkpoint", "auto"]
    assert (second["env"]["JOBWARDEN_CHILD"], "FAKE_NVML_STATE" in second["env"]) == ("1", False)
    assert supervisor.total_paused_seconds > 0
    assert any("pausing" in line for line in lines)


@pytest.mark.parametrize("switch", [False, True])
def test_run_at_the_critical_temperature(start, gpu, trainer, switch):
    running = start(
        GPUTempSupervisor(
            **ON, critical_threshold_c=95, switch_on_thermal=switch, child_argv=TRAINER
        )
    )
    trainer.await_start()
    gpu.set(95)
    if switch:
        assert trainer.await_start(2)["argv"][-2:] == ["--device", "cpu"]
        trainer.finish()
    assert running.result(30) == (0 if switch else 2)


def test_run_stops_the_job_and_raises_on_lost_telemetry(start, gpu, trainer):
    running = start(GPUTempSupervisor(**ON, child_argv=TRAINER))
    pid = trainer.await_start()["pid"]
    gpu.set(status=15)
    assert isinstance(running.exception(90), GPUTelemetryError)
    assert (process_state(pid), len(trainer.logged("signal"))) == (None, 1)


def test_cancel(start, trainer):
    supervisor = GPUTempSupervisor(**ON, child_argv=TRAINER)
    running = start(supervisor)
    trainer.await_start()
    supervisor.cancel()
    assert running.result(30) == 143


def test_run_leaves_its_host_as_it_was(jobwarden):
    def caught_and_open():
        with open("/proc/self/status") as status:
            signals = [line for line in status if line.startswith(("SigCgt", "SigIgn", "SigBlk"))]
        return signals, len(os.listdir("/proc/self/fd"))

    other = jobwarden.launch(["sh", "-c", "exit 9"])
    await_gone(other.process.pid)
    supervisor = GPUTempSupervisor(**ON, child_argv=["true"], log_fn=lambda _: 1 / 0)
    assert supervisor.run() == 0  # The first thread makes the C library catch a signal of its own.
    signals, descriptors = caught_and_open()
    # Several, since a thread of the first run may not have closed its own yet.
    assert [supervisor.run() for _ in range(5)] == [0] * 5
    wait_for(lambda: caught_and_open()[0] == signals and caught_and_open()[1] <= descriptors)
    wait_for(lambda: children_of(os.getpid()) == [other.process.pid])
    assert other.wait() == 9


def launch_script(jobwarden, text):
    header = f"import os, sys\nfrom jobwarden.gpu_temp_guard import *\nON = {ON}\n"
    (jobwarden.folder / "host.py").write_text(header + text)
    return jobwarden.launch(
        [sys.executable, "host.py", "--own", "argument"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_ctrl_c_ends_the_job_and_then_interrupts_the_host(jobwarden, trainer):
    host = launch_script(jobwarden, f"GPUTempSupervisor(**ON, child_argv={TRAINER}).run()")
    pid = trainer.await_start()["pid"]
    host.process.send_signal(signal.SIGINT)
    assert (host.wait(), process_state(pid)) == (-signal.SIGINT, None)
    assert "host.py" in host.stderr


def test_ctrl_c_interrupts_a_wait(jobwarden, gpu):
    gpu.set(95)
    host = launch_script(
        jobwarden, "GPUTemperatureGuard(enabled=True, device='cuda').wait_until_safe()"
    )
    host.await_message("waiting until")
    host.process.send_signal(signal.SIGINT)
    assert host.wait(10) == -signal.SIGINT


def test_a_script_supervises_itself_but_not_for_ever(jobwarden):
    text = "print(os.environ.get('JOBWARDEN_CHILD'), sys.argv[1:], flush=True)\n"
    text += "sys.exit(GPUTempSupervisor(**ON).run())"
    host = launch_script(jobwarden, text)
    assert host.wait() == 1
    assert host.stdout.splitlines() == ["None ['--own', 'argument']", "1 ['--own', 'argument']"]
    assert "already the job" in host.stderr


def test_the_cpp_example_guards_a_job(jobwarden, gpu, trainer):
    host = jobwarden.launch([FAKES.parent / "examples/supervise", *TRAINER])
    pid = trainer.await_start()["pid"]
    gpu.set(85)
    await_gone(pid)
    gpu.set(74)
    trainer.await_start(2)
    host.process.send_signal(signal.SIGUSR1)
    trainer.await_event("signal", 2)
    trainer.finish(6)
    assert host.wait() == 6
    assert "pauses: 1" in host.stderr


def test_the_cpp_library_throws_on_a_broken_rule(jobwarden):
    host = jobwarden.launch([FAKES.parent / "examples/supervise"])
    assert (host.wait(), "child_argv" in host.stderr) == (125, True)
