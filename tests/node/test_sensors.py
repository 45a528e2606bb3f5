"""Which GPUs are watched, through what, and what happens when that fails."""

import csv
import os
import signal
import sys
from pathlib import Path

import pytest
from harness import FAKES, TESTS, await_gone, shared_data, wait_for
from sampling import assert_pauses

SMI_FROM_FILE = """
echo "$@" >> smi.calls
case "$*" in
  -L) echo 'GPU 0: Test GPU (UUID: GPU-0000-test)' ;;
  '--query-gpu=temperature.gpu --format=csv,noheader,nounits -i 0') cat smi.answer ;;
  *) echo 'Field "temperature.memory" is not a valid field to query.'; exit 2 ;;
esac
"""


def test_the_hottest_card_decides(jobwarden, gpu, trainer):
    gpu.add()
    run = jobwarden.start()
    assert assert_pauses(run, trainer, lambda: gpu.set(93, index=1))["temp_c"] == 93


@pytest.mark.parametrize(
    ("options", "env"),
    [
        (["--gpus", "1"], {}),
        (["--gpus", "GPU-1111"], {}),
        (["--device", "cuda:1"], {}),
        ([], {"CUDA_VISIBLE_DEVICES": "1"}),
        ([], {"CUDA_VISIBLE_DEVICES": "MIG-77"}),
    ],
)
def test_a_neighbours_hot_card_is_ignored(jobwarden, gpu, trainer, options, env):
    gpu.set(99)
    gpu.add(**{"mig0.uuid": "MIG-77"})
    run = jobwarden.start(*options, env=env)
    assert assert_pauses(run, trainer, lambda: gpu.set(91, index=1))["temp_c"] == 91


def test_the_cards_that_show_the_job_are_remembered_through_a_pause(jobwarden, gpu, trainer):
    gpu.set(pids=[os.getpid()], power_mw=400_000)
    gpu.add(power_mw=100_000)
    run = jobwarden.start("--sample-interval-seconds", 0.02)
    start = trainer.await_start()
    gpu.set(index=1, pids=[start["pid"]])
    run.await_message("guarding GPU 1:")
    gpu.set(99)
    gpu.await_reads()
    assert trainer.logged("signal") == []
    gpu.set(91, index=1, pids=[])
    await_gone(start["pid"])
    gpu.set(60, index=1)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    power = run.report["metrics"]["gpu_power"]
    assert (power["series"], power["mean"]) == (1, 100)


def test_what_is_not_watched_is_said(jobwarden, gpu, trainer):
    gpu.add()
    run = jobwarden.start("--device", "cuda:0", "--memory-pause-threshold-c", 95)
    gpu.set(index=1, pids=[trainer.await_start()["pid"]])
    run.await_message("also uses GPU 1")
    run.await_message("no memory temperature")


def test_the_cards_own_limits_are_the_defaults(jobwarden, gpu, trainer):
    gpu.set(slowdown=89)
    run = jobwarden.start()
    assert assert_pauses(run, trainer, lambda: gpu.set([86, 86, 87, 95]))["temp_c"] == 87


def test_a_users_threshold_is_kept_with_a_warning(jobwarden, gpu):
    gpu.set(slowdown=89)
    run = jobwarden.start("--pause-threshold-c", 92, "--critical-threshold-c", 92, command=["true"])
    assert run.wait() == 0
    assert "pause at 92" in run.stderr
    assert "slowdown temperature" in run.stderr
    assert "not above the pause threshold" in run.stderr


def test_hot_memory_pauses_with_the_same_hysteresis(jobwarden, gpu, trainer):
    gpu.set(memory_temp=70, memory_limit=95)
    run = jobwarden.start("--critical-threshold-c", 93)
    start = trainer.await_start()
    gpu.set(memory_temp=95)
    await_gone(start["pid"])
    gpu.set(memory_temp=511)
    gpu.await_reads()
    assert len(trainer.logged("start")) == 1, "a blip of the sensor is not cool memory"
    gpu.set(memory_temp=[85, 85, 84])
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert [event["temp_c"] for event in run.report["guard"]["events"]] == [95, 84]


def test_a_library_with_only_the_required_calls_guards(jobwarden, gpu, trainer):
    run = jobwarden.start(env={"LD_LIBRARY_PATH": str(FAKES / "nvml_minimal")})
    assert_pauses(run, trainer, lambda: gpu.set(95))
    assert "gpu_power" in run.report["unavailable"]


@pytest.mark.parametrize("driver", [{"init": 9}, {"count": 0}])
def test_without_a_gpu_the_job_runs_unguarded(jobwarden, gpu, driver):
    gpu.driver(**driver)
    run = jobwarden.start(command=["sh", "-c", "echo $JOBWARDEN_CHILD_DEVICE"])
    assert (run.wait(), run.stdout) == (0, "cpu\n")
    assert run.stderr.count("not guarded") == 1
    assert not run.report["guard"]["active"]


@pytest.mark.parametrize("options", [["--no-guard"], ["--device", "cpu"]])
def test_the_guard_can_be_off(jobwarden, gpu, options):
    gpu.set(120)
    run = jobwarden.start(*options, command=["true"])
    assert (run.wait(), run.report["guard"]["active"]) == (0, False)


@pytest.mark.parametrize(
    ("driver", "options", "cause"),
    [
        ({"init": 9}, ["--device", "cuda"], "no GPU found"),
        ({}, ["--device", "cuda:1"], "no cuda:1"),
        ({}, ["--gpus", "4"], "no GPU 4"),
        ({"init": 18}, [], "differ in version"),
        ({"0.status": 16}, [], "needs a reset"),
        ({"0.handle_status": 15}, [], "is lost"),
        ({"hang": 1}, ["--telemetry-timeout-seconds", 1], "not answer"),
    ],
)
def test_a_gpu_that_cannot_be_read_stops_the_launch(
    jobwarden, gpu, trainer, driver, options, cause
):
    gpu.driver(**driver)
    run = jobwarden.start(*options)
    assert (run.wait(), run.report["job"]["state"]) == (3, "telemetry_lost")
    assert cause in run.stderr
    assert trainer.logged("start") == []


@pytest.mark.parametrize("fault", [{"0.status": 999}, {"0.temp": 511}, {"crash": 1}])
def test_a_blip_does_not_stop_the_job(jobwarden, gpu, trainer, fault):
    run = jobwarden.start()
    trainer.await_start()
    healthy = {name: gpu.state.get(name, 0) for name in fault}
    gpu.driver(**fault)
    run.await_message("probe process died") if "crash" in fault else gpu.await_reads(3)
    gpu.driver(**healthy)
    gpu.await_reads()
    trainer.finish()
    assert (run.wait(), run.events) == (0, [])


@pytest.mark.parametrize("fault", [{"init": 9}, {"0.status": 999}, {"hang": 1}, {"crash": 1}])
def test_nvidia_smi_stands_in_for_nvml(jobwarden, gpu, trainer, tmp_path, fault):
    answer = tmp_path / "smi.answer"
    answer.write_text("60\n")
    jobwarden.install("nvidia-smi", SMI_FROM_FILE)
    if "init" in fault:
        gpu.driver(**fault)
    run = jobwarden.start("--telemetry-timeout-seconds", 4)

    def heat_up():
        gpu.driver(**fault)
        answer.write_text("94\n")

    assert assert_pauses(run, trainer, heat_up)["temp_c"] == 94


def test_nvml_takes_over_again_when_it_recovers(jobwarden, gpu, trainer, tmp_path):
    (tmp_path / "smi.answer").write_text("60\n")
    jobwarden.install("nvidia-smi", SMI_FROM_FILE)
    run = jobwarden.start("--telemetry-timeout-seconds", 4)

    def hang_then_recover_hot():
        gpu.driver(hang=1)
        wait_for((tmp_path / "smi.calls").exists)
        gpu.driver(**{"hang": 0, "0.temp": 93})

    assert assert_pauses(run, trainer, hang_then_recover_hot)["temp_c"] == 93


@pytest.mark.parametrize(
    "script",
    [
        "echo '[N/A]'",
        "echo '[GPU requires reset]'",
        "echo 'Unable to determine the device handle for GPU 0000:01:00.0: GPU is lost'; exit 15",
        "echo $$ >> smi.pids; exec sleep 1000",
    ],
)
def test_when_both_fail_the_job_is_stopped(jobwarden, gpu, trainer, tmp_path, script):
    jobwarden.install("nvidia-smi", script)
    (tmp_path / "smi.pids").touch()
    run = jobwarden.start("--telemetry-timeout-seconds", 1)
    trainer.await_start()
    gpu.driver(hang=1)
    assert run.wait() == 3
    assert len(trainer.logged("signal")) == 1
    for pid in (tmp_path / "smi.pids").read_text().split():
        await_gone(pid)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_hung_probe_is_replaced(jobwarden, gpu, trainer, number):
    run = jobwarden.start("--telemetry-timeout-seconds", 4)

    def break_probe_and_heat_up():
        os.kill(run.helper("probe"), number)
        gpu.set(95)

    assert_pauses(run, trainer, break_probe_and_heat_up)
    assert "was replaced" in run.report["warnings"][0]
    assert "mem_free" in run.report["metrics"]


def test_a_card_that_vanishes_is_not_mistaken_for_the_next(jobwarden, gpu, trainer):
    gpu.add()
    run = jobwarden.start("--gpus", "0", "--telemetry-timeout-seconds", 2)
    trainer.await_start()
    gpu.driver(**{"count": 1, "0.uuid": "GPU-1111-test"})
    os.kill(run.helper("probe"), signal.SIGKILL)
    assert run.wait() == 3


def replayed(jobwarden, *options):
    """Starts a run in which every temperature reading is a poll."""
    return jobwarden.start(
        "--poll-interval-seconds", 0.005, "--sample-interval-seconds", 3600, *options
    )


def test_a_real_heat_up_pauses_at_the_first_reading_over_the_threshold(jobwarden, gpu, trainer):
    with open(shared_data("nvidia-smi/heat-up/power_600w.csv")) as file:
        temps = [int(float(row[3])) for row in csv.reader(file)]
    expected = next(temp for temp in temps if temp >= 75)
    assert temps[0] < 75 <= expected < max(temps)
    gpu.set(temps[0])
    run = replayed(jobwarden, "--pause-threshold-c", 75)
    assert assert_pauses(run, trainer, lambda: gpu.set(temps))["temp_c"] == expected


def test_a_real_dmon_log_pauses_on_memory_while_the_cores_are_cool(jobwarden, gpu, trainer):
    lines = shared_data("nvidia-smi/dmon/dmon.load.txt").read_text().splitlines()
    names = next(line for line in lines if "gtemp" in line).lstrip("#").split()
    rows = [dict(zip(names, line.split(), strict=False)) for line in lines if line[0] != "#"]
    rows = [row for row in rows if row["mtemp"] != "-"]
    assert max(int(row["gtemp"]) for row in rows) < 90
    expected = next(row for row in rows if int(row["mtemp"]) >= 76)
    gpu.add()
    gpu.add()
    run = replayed(jobwarden, "--memory-pause-threshold-c", 76)
    columns = {}
    for row in rows:
        columns.setdefault(f"{row['gpu']}.temp", []).append(row["gtemp"])
        columns.setdefault(f"{row['gpu']}.memory_temp", []).append(row["mtemp"])
    pause = assert_pauses(run, trainer, lambda: gpu.driver(**columns))
    assert pause["temp_c"] == int(expected["mtemp"])
    assert f"the memory of GPU {expected['gpu']}" in run.stderr


@pytest.mark.parametrize("load", ["idle", "load"])
@pytest.mark.parametrize(
    "card",
    [
        "geforce-rtx-4080-super__595.71.05",
        "h100-80gb-hbm3__590.48.01",
        "h100-mig__590.48.01",
        "l40s__595.80",
    ],
)
def test_the_fallback_reads_real_cards_answers(jobwarden, gpu, trainer, card, load):
    stem = shared_data("nvidia-smi/cards") / card
    gpu.driver(init=9)
    smi = TESTS / "fakes/nvidia_smi.py"
    jobwarden.install(
        "nvidia-smi", f'echo >> smi.calls; exec {sys.executable} -S {smi} {stem} {load} "$@"'
    )
    run = jobwarden.start("--sample-interval-seconds", 0.02)
    trainer.await_start()
    calls = jobwarden.folder / "smi.calls"
    goal = len(calls.read_text()) + 3
    wait_for(lambda: len(calls.read_text()) >= goal)
    trainer.finish()
    assert run.wait() == 0

    with open(f"{stem}.{load}.csv") as file:
        captured = next(csv.DictReader(file, skipinitialspace=True))
    margin = captured["temperature.gpu.tlimit"]
    pause_c = 90 if "N/A" in margin else int(captured["temperature.gpu"]) + int(margin)
    assert f"pause at {pause_c} °C" in run.stderr
    for metric, field, scale in [
        ("gpu_temperature", "temperature.gpu", 1),
        ("gpu_memory_temperature", "temperature.memory", 1),
        ("gpu_utilization", "utilization.gpu [%]", 1),
        ("gpu_power", "power.draw [W]", 1),
        ("gpu_memory_used", "memory.used [MiB]", 2**20 / 1e9),
    ]:
        if "N/A" in captured[field] or (metric == "gpu_memory_used" and "mig" in card):
            assert metric in run.report["unavailable"]
        else:
            expected = float(captured[field].split()[0]) * scale
            assert run.report["metrics"][metric]["mean"] == pytest.approx(expected)


def nvidias_file(pattern):
    root = os.environ.get("JOBWARDEN_TEST_NVML_DEV")
    if not root:
        pytest.skip("JOBWARDEN_TEST_NVML_DEV does not name an installed cuda-nvml-dev")
    return next(Path(root).glob(pattern))


def test_our_declarations_match_nvidias_header(jobwarden):
    include = nvidias_file("**/nvml.h").parent
    source = TESTS / "node/nvml_header_check.cpp"
    argv = [
        "c++",
        "-std=c++20",
        "-fsyntax-only",
        "-isystem",
        include,
        "-I",
        TESTS.parent / "src",
        source,
    ]
    compiler = jobwarden.launch(argv)
    assert compiler.wait() == 0, compiler.stderr


@pytest.mark.parametrize("with_smi", [False, True])
def test_nvidias_stub_library_is_no_gpu_and_stays_quiet(jobwarden, tmp_path, with_smi):
    (tmp_path / "libnvidia-ml.so.1").symlink_to(nvidias_file("**/stubs/libnvidia-ml.so"))
    if with_smi:
        (tmp_path / "smi.answer").write_text("60\n")
        jobwarden.install("nvidia-smi", SMI_FROM_FILE)
    run = jobwarden.start(command=["true"], env={"LD_LIBRARY_PATH": str(tmp_path)})
    assert (run.wait(), run.stdout) == (0, "")
    assert run.report["guard"]["active"] == with_smi
