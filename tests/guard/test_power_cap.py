"""--cap-power on the real program. power_governor_test.cpp has the choice of the limit."""

import os
import signal

import pytest
from cluster_site import write_files
from harness import PROGRAM, TRAINER, await_gone, wait_for
from stored_data import succeed

AS_ROOT = {"FAKE_NVML_AS_ROOT": "1"}
CAPPED = ("--cap-power", "--sysroot", "root")


@pytest.fixture(autouse=True)
def card(gpu):
    gpu.set(limit_mw=600_000, lowest_limit_mw=150_000, power_mw=550_000, utilization=99)


def await_cap(gpu, index=0):
    gpu.set(89, index=index)
    wait_for(lambda: min(gpu.limits(index)[-1:] or [600]) < 500, "a lower limit")


def await_usual_limit(gpu, watts=600):
    wait_for(lambda: gpu.limits()[-1] == watts, "the usual limit")


def test_a_hot_card_is_capped_and_gets_its_limit_back(jobwarden, any_store, gpu, trainer, tmp_path):
    (tmp_path / "nvml.state.0.limits").write_text("550000\n")
    run = jobwarden.start(*CAPPED, env=AS_ROOT)
    trainer.await_start()
    await_cap(gpu)
    gpu.set(60)
    await_usual_limit(gpu, 550)
    trainer.finish()
    assert run.wait() == 0
    assert max(gpu.limits()) == 550
    (cap,) = run.report["guard"]["power_caps"]
    assert (cap["gpu"], cap["usual_w"], cap["lowest_w"]) == ("0", 550, min(gpu.limits()))
    assert cap["lowest_w"] < cap["mean_w"] < 550
    assert 0 < cap["capped_seconds"] < run.report["job"]["duration_s"]
    assert run.events == []
    assert jobwarden.json("report", "last") == run.report
    assert "GPU 0 was capped for" in succeed(jobwarden, "report", "last").stdout


def test_no_limit_is_touched_by_default(jobwarden, gpu, trainer):
    jobwarden.start(env=AS_ROOT)
    trainer.await_start()
    gpu.set(89)
    gpu.await_reads(20)
    assert gpu.limits() == []


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_limit_comes_back_however_the_run_ends(jobwarden, gpu, trainer, ending):
    run = jobwarden.start(*CAPPED, env=AS_ROOT)
    trainer.await_start()
    await_cap(gpu)
    os.killpg(run.process.pid, ending)
    await_usual_limit(gpu)


def test_the_next_run_mends_what_a_killed_capper_left(jobwarden, gpu, trainer):
    run = jobwarden.start(*CAPPED, env=AS_ROOT)
    trainer.await_start()
    await_cap(gpu)
    os.kill(run.helper("capper"), signal.SIGKILL)
    run.await_message("caps the power has ended")
    run.process.kill()
    gpu.set(60)
    assert jobwarden.start(*CAPPED, command=["true"], env=AS_ROOT).wait() == 0
    await_usual_limit(gpu)


def test_an_administrators_limit_stays(jobwarden, gpu, trainer, tmp_path):
    run = jobwarden.start(*CAPPED, env=AS_ROOT)
    trainer.await_start()
    wait_for(gpu.limits, "the trial")
    gpu.await_reads()
    (tmp_path / "nvml.state.0.limits").write_text("222000\n")
    gpu.set(89)
    run.await_message("somebody else has set its limit")
    trainer.finish()
    assert (run.wait(), gpu.limits()) == (0, [222])


def test_without_the_right_it_says_so_and_pauses(jobwarden, gpu, trainer):
    run = jobwarden.start(*CAPPED)
    pid = trainer.await_start()["pid"]
    run.await_message("takes root, or an agent started with --allow-power-cap")
    gpu.set(95)
    await_gone(pid)


def test_an_amd_card_is_capped_through_its_files(jobwarden, gpu, trainer, tmp_path):
    gpu.driver(init=9)
    hwmon = tmp_path / "root/sys/class/drm/card0/device/hwmon/hwmon1"
    files = {"name": "amdgpu", "temp1_input": 60_000, "power1_cap": 300_000_000}
    write_files(hwmon, {**files, "power1_cap_min": 0})
    run = jobwarden.start(*CAPPED)
    trainer.await_start()
    write_files(hwmon, {"temp1_input": 89_000})
    wait_for(lambda: 0 < int((hwmon / "power1_cap").read_text() or 0) < 250e6, "a lower limit")
    trainer.finish()
    assert run.wait() == 0
    assert (hwmon / "power1_cap").read_text() == "300000000\n"


def start_without_root(site):
    options = [*CAPPED, "--poll-interval-seconds", 0.02, "--spool-dir", site.spool("n1")]
    argv = ["unshare", "--user", PROGRAM, "run", *options, "--store", "own.db", "--gpus", "0,1"]
    return site.jobwarden.launch([*argv, "--", *TRAINER])


def test_an_agent_caps_only_the_asking_jobs_own_cards(site, gpu, trainer):
    gpu.add(limit_mw=600_000, lowest_limit_mw=150_000, pids=os.getpid())
    site.agent("n1", "--allow-power-cap", env=AS_ROOT)
    run = start_without_root(site)
    gpu.set(pids=trainer.await_start()["pid"])
    gpu.set(89, index=1)
    await_cap(gpu)
    run.await_message("GPU 1 cannot be capped")
    run.process.kill()
    await_usual_limit(gpu)
    assert gpu.limits(1) == []


def test_an_agent_caps_nothing_unless_allowed(site, gpu, trainer):
    gpu.add()
    site.agent("n1", env=AS_ROOT)
    run = start_without_root(site)
    gpu.set(89, pids=trainer.await_start()["pid"])
    run.await_message("--allow-power-cap")
    assert gpu.limits() == []
