"""A pause's record says what caused it, and all that it cost."""

import pytest
from harness import TRAINER, await_gone, wait_for
from sampling import OFTEN, await_samples
from stored_data import succeed

STRICT_RULE = """
[rule.time_lost_to_pauses]
above_percent = 0
above_s = 0
min_seconds = 0
"""


def test_saving_cooling_and_restarting_are_timed_apart(
    jobwarden, any_store, gpu, trainer, tmp_path
):
    (tmp_path / "rules.toml").write_text(STRICT_RULE)
    (tmp_path / "loaded").touch()
    slow = [*TRAINER, "--save-after", "written", "--handler-after", "loaded"]
    run = jobwarden.start(*OFTEN, "--on-hot", "restart", "--config", "rules.toml", command=slow)
    pid = trainer.await_start()["pid"]
    (tmp_path / "loaded").unlink()
    gpu.set(95)
    trainer.await_event("signal")
    gpu.await_reads(15)
    (tmp_path / "written").touch()
    await_gone(pid)
    gpu.set(60)
    trainer.await_event("loading", 2)
    gpu.await_reads(15)
    (tmp_path / "loaded").touch()
    trainer.await_start(2)
    wait_for(lambda: jobwarden.json("report", "last")["guard"]["total_restarting_seconds"])
    trainer.finish()
    assert run.wait() == 0

    guard = run.report["guard"]
    saving, cooling, restarting = (
        guard[f"total_{part}_seconds"] for part in ("saving", "paused", "restarting")
    )
    pause, resume = guard["events"]
    assert min(saving, restarting) > 0.1
    assert saving + cooling == pytest.approx(resume["elapsed_s"] - pause["elapsed_s"], abs=0.2)
    (finding,) = run.report["findings"]
    assert finding["evidence"]["paused_s"] == pytest.approx(saving + cooling + restarting, rel=0.01)
    assert jobwarden.json("report", "last") == run.report
    text = " ".join(succeed(jobwarden, "report", "last").stdout.split())
    assert all(f" s {part}" in text for part in ("saving,", "cooling,", "restarting"))


@pytest.mark.parametrize("killed", [False, True])
def test_a_pause_for_hot_memory_says_so(jobwarden, gpu, trainer, killed):
    gpu.set(70, memory_temp=60)
    run = jobwarden.start(*OFTEN, "--on-hot", "freeze", "--memory-pause-threshold-c", 95)
    trainer.await_start()
    gpu.set(70, memory_temp=98)
    await_samples(jobwarden)
    wait_for(lambda: jobwarden.json("report", "last")["guard"]["events"], "the pause")
    run.process.kill() if killed else run.process.terminate()
    run.wait()
    (event,) = jobwarden.json("report", "last")["guard"]["events"]
    named = {key: event[key] for key in ("temp_c", "gpu", "sensor", "threshold_c")}
    assert named == {"temp_c": 98, "gpu": "0", "sensor": "memory", "threshold_c": 95}
    assert "GPU 0 memory, threshold 95 °C" in succeed(jobwarden, "report", "last").stdout
