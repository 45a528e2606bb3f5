"""What is peculiar to a kind of GPU: AMD's, NVIDIA's with a margin or MIG, and a Jetson's."""

import os
import sys

import pytest
from harness import TESTS, await_gone, shared_data
from sampling import OFTEN, assert_pauses, await_samples, write


def sensor_checks(jobwarden, *options):
    return [check for check in jobwarden.json("doctor", *options) if check["kind"] == "sensor"]


@pytest.mark.parametrize("core", ["edge", "junction"])
def test_amd_cards(jobwarden, gpu, trainer, tmp_path, core):
    gpu.driver(init=9)
    device = tmp_path / "root/sys/class/drm/card1/device"
    hwmon = device / "hwmon/hwmon4"
    hwmon.mkdir(parents=True)
    (device / "gpu_busy_percent").write_text("97\n")
    files = {"name": "amdgpu", "power1_average": 250_000_000}
    sensors = {2: ("junction", 70_000, 85_000), 3: ("mem", 60_000, 95_000)}
    if core == "edge":
        sensors.update({1: ("edge", 50_000, 85_000), 2: ("junction", 100_000, 110_000)})
    for number, values in sensors.items():
        for ending, value in zip(("label", "input", "crit"), values, strict=True):
            files[f"temp{number}_{ending}"] = value
    for name, value in files.items():
        (hwmon / name).write_text(f"{value}\n")
    run = jobwarden.start("--sysroot", "root")
    sensor = hwmon / f"temp{1 if core == 'edge' else 2}_input"
    assert assert_pauses(run, trainer, lambda: sensor.write_text("83500\n"))["temp_c"] == 83.5
    metrics = run.report["metrics"]
    assert (metrics["gpu_power"]["mean"], metrics["gpu_utilization"]["mean"]) == (250, 97)


def amd_card(root, number, celsius):
    """Beside a BMC as card0. Returns the card's folder."""
    device = f"sys/class/drm/card{number}/device"
    minor = 127 + number
    files = {
        "sys/class/drm/card0/device/vendor": "0x1a03",
        f"sys/class/kfd/kfd/topology/nodes/{number}/properties": f"drm_render_minor {minor}",
        f"dev/dri/renderD{minor}": "",
        f"{device}/drm/renderD{minor}/dev": f"226:{minor}",
        f"{device}/power/runtime_status": "active",
    }
    sensors = {"temp1_label": "edge", "temp1_input": celsius * 1000, "temp1_crit": 100_000}
    sensors.update(temp2_label="junction", temp2_input=92_000, temp2_crit=110_000)
    sensors.update(name="amdgpu", power1_average=number * 100_000_000)
    write(root, files)
    write(root / device / "hwmon/hwmon4", sensors)
    return root / device


def test_only_the_jobs_amd_card_is_watched_and_its_junction_too(jobwarden, gpu, trainer, tmp_path):
    gpu.driver(init=9)
    amd_card(tmp_path / "root", 1, 95)
    own = amd_card(tmp_path / "root", 2, 60)
    run = jobwarden.start("--sysroot", "root", env={"ROCR_VISIBLE_DEVICES": "1"})
    pause = assert_pauses(run, trainer, lambda: write(own, {"hwmon/hwmon4/temp2_input": 108_000}))
    assert pause["temp_c"] == 108
    assert "the junction of GPU 2 is at 108 °C" in run.stderr
    power = run.report["metrics"]["gpu_power"]
    assert (power["series"], power["mean"]) == (1, 200)


def test_a_sleeping_amd_card_is_cool_and_an_active_one_lost(jobwarden, gpu, trainer, tmp_path):
    gpu.driver(init=9)
    card = amd_card(tmp_path / "root", 1, 60)
    for sensor in card.glob("hwmon/*/*_[ia][nv]*"):
        sensor.unlink()
        sensor.mkdir()  # It is there, and reading it fails.
    write(card, {"power/runtime_status": "suspended"})
    (check,) = sensor_checks(jobwarden, "--sysroot", "root")
    assert (check["ok"], "is asleep" in check["detail"]) == (True, True)
    run = jobwarden.start("--sysroot", "root", "--telemetry-timeout-seconds", 0.5, *OFTEN)
    trainer.await_start()
    await_samples(jobwarden)
    write(card, {"power/runtime_status": "active"})
    assert (run.wait(), run.events) == (3, ["telemetry_lost"])
    assert not [name for name in run.report["metrics"] if name.startswith("gpu_")]


def test_the_default_pause_follows_a_cards_margin(jobwarden, gpu, trainer):
    gpu.set(41, margin=46, slowdown_margin=-2)
    (check,) = sensor_checks(jobwarden)
    assert "pauses at 87 °C" in check["detail"]
    run = jobwarden.start()
    start = trainer.await_start()
    gpu.set(margin=1)
    gpu.await_reads()
    gpu.set(76)
    gpu.await_reads()
    assert trainer.logged("signal") == []
    gpu.set(margin=0)
    await_gone(start["pid"])
    gpu.set(margin=[])
    gpu.await_reads()
    gpu.set(70, margin=10)
    gpu.await_reads()
    assert len(trainer.logged("start")) == 1, "neither a blip nor 10 degrees of margin is cool"
    gpu.set(margin=11)
    trainer.await_start(2)
    trainer.finish()
    assert run.wait() == 0
    assert [event["temp_c"] for event in run.report["guard"]["events"]] == [76, 70]
    assert run.stderr.count("guarding GPU 0: pause at 87 °C") == run.stderr.count("guarding") == 1


def test_a_users_threshold_holds_whatever_the_margin(jobwarden, gpu):
    gpu.set(85, margin=-1, slowdown_margin=-2)
    run = jobwarden.start("--pause-threshold-c", 88, command=["true"])
    assert (run.wait(), run.events) == (0, [])
    assert "slowdown temperature of the Test GPU (86 °C)" in run.stderr


def test_a_margin_that_nvml_lacks_comes_from_nvidia_smi(jobwarden, gpu):
    stem = shared_data("nvidia-smi/cards") / "h100-80gb-hbm3__590.48.01"
    smi = TESTS / "fakes/nvidia_smi.py"
    jobwarden.install("nvidia-smi", f'exec {sys.executable} -S {smi} {stem} load "$@"')
    gpu.set(59, slowdown_margin=-2)
    run = jobwarden.start(command=["true"])
    assert (run.wait(), "pause at 85 °C" in run.stderr) == (0, True)


def split_card(gpu, **driver):
    """Instances 1 and 2 are two compute instances of one GPU instance."""
    gpu.set(memory_used=33 * 10**9, power_mw=300_000)
    gpu.driver(**driver)
    for slot, (gpu_instance, gigabytes) in enumerate([(1, 30), (2, 3), (2, 3)]):
        fields = {"uuid": f"MIG-{slot}abc", "gpu_instance": gpu_instance}
        fields["memory_used"] = gigabytes * 10**9
        gpu.set(**{f"mig{slot}.{name}": value for name, value in fields.items()})


@pytest.mark.parametrize("privileged", [0, 1])
@pytest.mark.parametrize("visible", ["MIG-1abc", "MIG-1abc,MIG-2abc"])
def test_memory_is_that_of_the_jobs_mig_instance(jobwarden, gpu, trainer, privileged, visible):
    split_card(gpu, privileged=privileged)
    run = jobwarden.start(*OFTEN, env={"CUDA_VISIBLE_DEVICES": visible})
    trainer.await_start()
    await_samples(jobwarden)
    trainer.finish()
    assert run.wait() == 0
    assert run.report["metrics"]["gpu_memory_used"]["mean"] == pytest.approx(3)
    assert "split by MIG" in " ".join(run.report["warnings"])


def test_an_unnamed_mig_instance_is_found_by_the_jobs_processes(jobwarden, gpu, trainer):
    split_card(gpu, **{"0.mig0.pids": os.getpid()})
    run = jobwarden.start(*OFTEN)
    start = trainer.await_start()
    gpu.await_reads()
    gpu.set(**{"mig2.pids": start["pid"]})
    await_samples(jobwarden)
    gpu.await_reads(10)
    trainer.finish()
    assert run.wait() == 0
    assert run.report["metrics"]["gpu_memory_used"]["mean"] == pytest.approx(3)


@pytest.mark.parametrize(
    ("zone", "driver"),
    [
        ("gpu-thermal", {"0.temp": 0}),
        ("gpu-thermal", {"0.temp": []}),
        ("gpu-thermal", {"init": 999}),
        ("GPU-therm", {"init": 9}),
    ],
)
def test_a_jetsons_thermal_zone_is_its_sensor(jobwarden, gpu, trainer, tmp_path, zone, driver):
    gpu.driver(**driver)
    zones = tmp_path / "root/sys/class/thermal"
    write(zones / "thermal_zone0", {"type": "cpu-thermal", "temp": 99_000})
    if zone == "gpu-thermal":
        assert jobwarden.start("--sysroot", "root").wait() == 3, "there is no sensor at all"
    own = zones / "thermal_zone1"
    write(own, {"type": zone, "temp": 47_500})
    run = jobwarden.start("--sysroot", "root")
    assert assert_pauses(run, trainer, lambda: write(own, {"temp": 91_500}))["temp_c"] == 91.5


def test_a_jetsons_zone_does_not_hide_a_plugged_in_cards_loss(jobwarden, gpu, trainer, tmp_path):
    write(
        tmp_path / "root/sys/class/thermal/thermal_zone1", {"type": "gpu-thermal", "temp": 47_500}
    )
    run = jobwarden.start("--sysroot", "root", "--telemetry-timeout-seconds", 0.5)
    trainer.await_start()
    gpu.set(status=15)
    assert run.wait() == 3
