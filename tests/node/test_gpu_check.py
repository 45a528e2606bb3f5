"""`make gpu-check`'s kit, on a made-up card that heats while the load runs."""

import shlex
import subprocess
import sys
import threading
import time

import pytest
from harness import FAKES, PROGRAM, TESTS, process_state

SMI = """
import os, sys
state = dict(line.split("=") for line in open(os.environ["FAKE_NVML_STATE"]).read().splitlines())
def value(key, divisor=1):
    return str(int(state["0." + key]) / divisor)
if sys.argv[1] == "dmon":
    key = "gpm" + sys.argv[sys.argv.index("--gpm-metrics") + 1]
    print("# gpu pwr gtemp mtemp metric\\n0 300 60 -", state.get("0." + key, "-"))
    sys.exit()
known = {
    "uuid": state["0.uuid"], "name": "Test GPU", "driver_version": "1.0", "index": "0",
    "temperature.gpu": value("temp"), "utilization.gpu": value("utilization"),
    "power.draw": value("power_mw", 1000), "memory.used": value("memory_used", 2**20),
    "clocks.sm": os.environ["SMI_CLOCK"],
}
print(", ".join(known.get(field, "[N/A]") for field in sys.argv[1].partition("=")[2].split(",")))
"""


def follow_the_load(gpu, beat, stop):
    joules, before = 0, time.monotonic()
    while not stop.wait(0.02):
        pids = beat.read_text().split("\n")[:-1]
        state = process_state(pids[-1]) if pids else None
        is_busy = state not in (None, "T")
        now, watts = time.monotonic(), 300 if is_busy else 50
        joules, before = joules + watts * (now - before), now
        gpu.set(
            60 if is_busy else 40,
            utilization=100 * is_busy,
            power_mw=watts * 1000,
            energy_mj=int(joules * 1000),
            memory_used=900 * 2**20 if state else 0,
        )


@pytest.fixture
def check(jobwarden, gpu, tmp_path):
    kit, beat, stop = tmp_path / "kit", tmp_path / "beat", threading.Event()
    subprocess.run([TESTS.parent / "scripts/pack-gpu-check", PROGRAM, kit], check=True)
    jobwarden.install("nvidia-smi", f'exec {sys.executable} -S -c {shlex.quote(SMI)} "$@"')
    beat.touch()
    gpu.set(40, utilization=0, power_mw=50_000, memory_used=0, sm_mhz=1500, gpm2=97, gpm5=0)
    card = threading.Thread(target=follow_the_load, args=(gpu, beat, stop))
    card.start()
    env = {"LD_LIBRARY_PATH": f"{FAKES / 'nvml'}:{FAKES / 'cuda'}", "FAKE_CUDA_BEAT": str(beat)}
    yield lambda **more: jobwarden.launch([kit / "gpu-check", "--load-seconds", 4], {**env, **more})
    stop.set()
    card.join()


def test_it_takes_the_load_through_every_trial_and_notices_a_wrong_reading(check, gpu):
    run = check(SMI_CLOCK="1200")
    assert run.wait(240) == 1, run.stderr
    rows = [
        [cell.strip() for cell in line.split("|")]
        for line in run.stdout.splitlines()
        if "|" in line
    ]
    results = {row[1]: row[4] for row in rows}
    assert [name for name, result in results.items() if result == "FAILED"] == ["gpu_sm_clock"], (
        run.stdout
    )
    for trial in (
        "restart: memory",
        "restart: steps",
        "freeze: memory",
        "freeze: steps",
        "TERM: steps",
        "energy",
        "gpu_power",
        "gpu_sm_activity",
    ):
        assert results[trial] == "ok"
    assert results["gpu_nvlink_rcv"] == results["gpu_tensor_activity"] == "not compared"
    assert gpu.limits() == []
