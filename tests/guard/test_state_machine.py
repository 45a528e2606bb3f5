"""Each row of the guard's state machine, on the shipped program with real processes."""

import signal
import time

import pytest
from harness import TRAINER, await_gone, process_state

RESUME = ["--resume-from-checkpoint", "auto"]


def test_a_hot_job_saves_is_killed_and_resumes_below_the_resume_threshold(jobwarden, gpu, trainer):
    run = jobwarden.start()
    first = trainer.await_start()
    gpu.set(89)
    gpu.await_reads()
    assert trainer.logged("signal") == []

    gpu.set(90)
    await_gone(first["pid"])
    assert trainer.logged("signal")[0]["number"] == signal.SIGUSR1
    assert trainer.logged("signal")[0]["folder_exists"]
    gpu.set(80)
    gpu.await_reads()
    assert len(trainer.logged("start")) == 1

    gpu.set(79)
    second = trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert (first["argv"], second["argv"]) == ([], RESUME)
    guard = run.report["guard"]
    assert [(e["kind"], e["temp_c"]) for e in guard["events"]] == [("pause", 90), ("resume", 79)]
    assert (guard["active"], guard["simulated"], guard["total_pause_events"]) == (True, False, 1)
    assert 0 < guard["total_paused_seconds"] < run.report["job"]["duration_s"]
    assert run.report["warnings"] == []


def test_the_job_gets_its_markers_a_session_and_the_streams(jobwarden, trainer, tmp_path):
    run = jobwarden.start("--checkpoint-dir", "saves")
    start = trainer.await_start()
    trainer.finish()
    assert run.wait() == 0
    assert start["session"] == start["pid"]
    assert start["env"]["JOBWARDEN_CHILD"] == "1"
    assert start["env"]["JOBWARDEN_ATTEMPT"] == "0"
    assert start["env"]["JOBWARDEN_CHILD_DEVICE"] == "cuda"
    assert start["env"]["JOBWARDEN_SENTINEL"] == f"{tmp_path}/saves/.supervisor_checkpoint_done"
    assert not (tmp_path / "saves").exists()
    assert run.stdout == "", "NVML's banner must not reach the job's output"


def test_critical_saves_kills_and_exits_2(jobwarden, gpu, trainer):
    run = jobwarden.start("--critical-threshold-c", 95)
    start = trainer.await_start()
    gpu.set(95)
    assert run.wait() == 2
    assert len(trainer.logged("signal")) == len(trainer.logged("start")) == 1
    assert process_state(start["pid"]) is None
    assert (run.report["job"]["state"], run.events) == ("thermal_abort", ["critical"])


def test_critical_with_a_switch_goes_on_on_the_cpu(jobwarden, gpu, trainer):
    run = jobwarden.start(
        *("--critical-threshold-c", 95, "--switch-on-thermal", "--telemetry-timeout-seconds", 1),
        command=[*TRAINER, "--device=cuda"],
    )
    trainer.await_start()
    gpu.set(99)
    second = trainer.await_start(2)
    assert second["argv"] == ["--device=cpu", *RESUME]
    assert second["env"]["CUDA_VISIBLE_DEVICES"] == ""
    assert second["env"]["JOBWARDEN_CHILD_DEVICE"] == "cpu"
    assert second["env"]["JOBWARDEN_ATTEMPT"] == "1"
    gpu.set(status=15)
    gpu.await_reads(6)  # Samples only, once a second: longer than the telemetry timeout.
    trainer.finish(7)
    assert run.wait() == 7
    assert run.events == ["critical", "switch_to_cpu"]


@pytest.mark.parametrize(("code", "state"), [(0, "completed"), (2, "failed"), (41, "failed")])
def test_the_jobs_exit_is_noticed_at_once(jobwarden, trainer, code, state):
    run = jobwarden.start("--poll-interval-seconds", 3600, "--sample-interval-seconds", 3600)
    trainer.await_start()
    trainer.finish(code)
    assert run.wait() == code
    assert (run.report["job"]["state"], run.report["job"]["exit_code"]) == (state, code)
    assert len(trainer.logged("start")) == 1


def test_a_job_that_dies_of_a_signal_gives_128_plus_it(jobwarden):
    run = jobwarden.start(command=["sh", "-c", "kill -KILL $$"])
    assert (run.wait(), run.report["job"]["state"]) == (137, "failed")


@pytest.mark.parametrize(("name", "code"), [("no-such-program", 127), ("./nvml.state", 126)])
def test_a_command_that_cannot_run(jobwarden, name, code):
    run = jobwarden.start(command=[name])
    assert run.wait() == code
    assert f"cannot run {name}" in run.stderr


@pytest.mark.parametrize("fault", [{"status": 15}, {"temp": 511}, {"temp": -256}, {"temp": 0}])
def test_lost_telemetry_saves_kills_and_exits_3(jobwarden, gpu, trainer, fault):
    run = jobwarden.start("--telemetry-timeout-seconds", 1)
    start = trainer.await_start()
    gpu.set(**fault)
    assert run.wait() == 3
    assert len(trainer.logged("signal")) == 1
    assert process_state(start["pid"]) is None
    assert (run.report["job"]["state"], run.events) == ("telemetry_lost", ["telemetry_lost"])


@pytest.mark.parametrize(
    ("change", "code", "event"),
    [({"status": 15}, 3, "telemetry_lost"), ({"temp": 99}, 2, "critical")],
)
def test_the_guard_goes_on_while_cooling(jobwarden, gpu, trainer, change, code, event):
    run = jobwarden.start("--telemetry-timeout-seconds", 1, "--critical-threshold-c", 99)
    start = trainer.await_start()
    gpu.set(91)
    await_gone(start["pid"])
    gpu.set(**change)
    assert (run.wait(), run.events) == (code, ["pause", event])


def test_critical_during_the_grace_time_lets_the_save_finish(jobwarden, gpu, trainer, tmp_path):
    run = jobwarden.start("--critical-threshold-c", 99, command=[*TRAINER, "--save-after", "saved"])
    start = trainer.await_start()
    gpu.set(91)
    trainer.await_event("signal")
    gpu.set(99)
    run.await_message("critical:")
    gpu.set(50)
    gpu.await_reads()
    assert process_state(start["pid"]) is not None
    (tmp_path / "saved").touch()
    assert (run.wait(), run.events) == (2, ["pause", "critical"])


def test_a_gpu_that_is_hot_before_the_launch_cools_first(jobwarden, gpu, trainer):
    gpu.set(90)
    run = jobwarden.start()
    run.await_message("waiting with the launch")
    gpu.set(85)
    gpu.await_reads()
    assert trainer.logged("start") == []
    gpu.set(70)
    assert trainer.await_start()["argv"] == []
    trainer.finish()
    assert (run.wait(), run.report["guard"]["total_pause_events"]) == (0, 1)


def test_critical_before_the_launch_launches_nothing(jobwarden, gpu, trainer):
    gpu.set(99)
    assert jobwarden.start("--critical-threshold-c", 95).wait() == 2
    assert trainer.logged("start") == []


def test_critical_before_the_launch_can_start_on_the_cpu(jobwarden, gpu, trainer):
    gpu.set(99)
    jobwarden.start("--critical-threshold-c", 95, "--switch-on-thermal")
    assert trainer.await_start()["argv"] == ["--device", "cpu"]


def test_an_old_sentinel_is_no_acknowledgement(jobwarden, gpu, trainer, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints/.supervisor_checkpoint_done").touch()
    run = jobwarden.start(
        *("--on-hot", "restart", "--checkpoint-grace-seconds", 0.5),
        command=[*TRAINER, "--on-signal", "nothing"],
    )
    start = trainer.await_start()
    asked = time.monotonic()
    gpu.set(95)
    await_gone(start["pid"])
    assert time.monotonic() - asked >= 0.5
    run.await_message("--checkpoint-grace-seconds")


def test_the_sentinel_is_noticed_without_a_poll(jobwarden, trainer):
    run = jobwarden.start(
        *("--poll-interval-seconds", 2, "--checkpoint-grace-seconds", 3600, "--on-hot", "restart"),
        *("--simulate-temperature", "0:60,1:95", "--max-restarts", 0),
    )
    assert run.wait() == 2
    report = run.report
    assert report["job"]["duration_s"] < report["guard"]["events"][0]["elapsed_s"] + 2
    assert report["guard"]["simulated"]
    assert "SIMULATED" in run.stderr
    assert "gpu_temperature" in report["unavailable"]


@pytest.mark.parametrize("answer", ["exit", "acknowledge-and-exit"])
def test_an_exit_after_a_save_is_a_pause(jobwarden, gpu, trainer, answer):
    command = [*TRAINER, "--signal=SIGTERM", "--save-as=last.pt", "--on-signal", answer]
    run = jobwarden.start("--checkpoint-signal", "TERM", command=command)
    start = trainer.await_start()
    gpu.set(95)
    await_gone(start["pid"])
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert ("no checkpoint acknowledged" in run.stderr) == (answer == "exit")


def test_max_restarts(jobwarden, gpu, trainer):
    run = jobwarden.start("--max-restarts", 1)
    for attempt in (1, 2):
        start = trainer.await_start(attempt)
        gpu.set(95)
        await_gone(start["pid"])
        gpu.set(60)
    assert (run.wait(), run.report["job"]["state"]) == (2, "thermal_abort")
    assert len(trainer.logged("start")) == len(trainer.logged("signal")) == 2


def test_max_cooling(jobwarden, gpu, trainer):
    run = jobwarden.start("--max-cooling-seconds", 0.2)
    trainer.await_start()
    gpu.set(95)
    assert run.wait() == 2
    assert "--max-cooling-seconds" in run.stderr


@pytest.mark.parametrize(
    ("options", "env"), [(["--resume"], {}), ([], {"SLURM_RESTART_COUNT": "1"})]
)
def test_the_first_launch_can_resume(jobwarden, trainer, options, env):
    jobwarden.start(*options, env=env)
    assert trainer.await_start()["argv"] == RESUME


def test_the_placeholder_names_the_newest_complete_checkpoint(jobwarden, gpu, trainer, tmp_path):
    (tmp_path / "saved").touch()
    jobwarden.start(
        *("--on-hot", "restart", "--resume"),
        *("--resume-args", "--load {checkpoint}", "--checkpoint-grace-seconds", 1),
        command=[*TRAINER, "--save-as", "step-{JOBWARDEN_ATTEMPT}.pt", "--save-after", "saved"],
    )
    loaded = []
    for attempt in (1, 2, 3):
        start = trainer.await_start(attempt)
        loaded.append(start["argv"][4:])
        if attempt == 2:
            (tmp_path / "saved").unlink()  # So this one is killed in the middle of its save.
        if attempt < 3:
            gpu.set(95)
            await_gone(start["pid"])
            gpu.set(60)
    first = ["--load", f"{tmp_path}/checkpoints/step-0.pt"]
    assert (tmp_path / "checkpoints/step-1.pt").exists()
    assert loaded == [[], first, first]


@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; exit 9', "sh"]])
def test_the_placeholder_trusts_a_trainer_that_saves_and_exits(
    jobwarden, gpu, trainer, tmp_path, wrapper
):
    command = [*wrapper, *TRAINER, "--save-as", "last.ckpt", "--on-signal", "exit"]
    jobwarden.start("--resume-args", "--load={checkpoint}", command=command)
    start = trainer.await_start()
    gpu.set(95)
    await_gone(start["pid"])
    gpu.set(60)
    assert trainer.await_start(2)["argv"][-1] == f"--load={tmp_path}/checkpoints/last.ckpt"
