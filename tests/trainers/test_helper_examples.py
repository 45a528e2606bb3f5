"""The examples that need no framework, in Python and in C++, under the real supervisor."""

import os
import re
import resource
import signal

import pytest
from harness import PROGRAM, await_frozen, children_of, wait_for
from pausing import PATIENCE_S, example_in, script_environment

pytestmark = pytest.mark.parametrize("language", ["python", "c++"])
ENDLESS = ["--steps", "1000000000"]


def steps_after(word, run):
    return [int(step) for step in re.findall(rf"{word} at step (\d+)", run.stdout)]


def saved_state(checkpoint):
    return {file.name: file.read_text() for file in checkpoint.iterdir()}


def await_training(run, launches=1):
    def has_begun():
        return bool(steps_after("resumed", run)[launches - 2 :] if launches > 1 else run.stdout)

    wait_for(has_begun, f"launch {launches}")


@pytest.mark.parametrize(
    "prefix", [[], ["env", "--unset=JOBWARDEN_CONTROL"]], ids=["socket", "signal"]
)
def test_three_pauses_do_not_change_the_weights(jobwarden, gpu, tmp_path, language, prefix):
    example, env = example_in(language), script_environment()
    run = jobwarden.start("--max-restarts", "3", command=[*prefix, *example, *ENDLESS], env=env)
    # The fourth pause ends the run, and leaves the checkpoint to compare.
    for pause in range(1, 5):
        gpu.set(60)
        await_training(run, pause)
        gpu.set(95)
        run.await_message("checkpoint acknowledged", pause)
    assert run.wait() == 2
    assert len(steps_after("resumed", run)) == 3
    assert set(steps_after("resumed", run)) <= set(steps_after("saved", run))
    assert (tmp_path / "checkpoints/.supervisor_checkpoint_done").exists() == bool(prefix)

    paused = max(tmp_path.glob("checkpoints/step-*"))
    steps = int(paused.name.split("-")[1])
    gpu.set(60)
    unpaused = jobwarden.start(
        "--checkpoint-dir", "unpaused", command=[*example, "--steps", steps], env=env
    )
    assert unpaused.wait(PATIENCE_S) == 0
    assert saved_state(paused) == saved_state(max(tmp_path.glob("unpaused/step-*")))


def test_a_forwarded_signal_saves_and_only_two_checkpoints_stay(jobwarden, tmp_path, language):
    run = jobwarden.start(command=[*example_in(language), *ENDLESS], env=script_environment())
    await_training(run)

    def has_saved_four_times():
        run.process.send_signal(signal.SIGUSR1)
        return len(steps_after("saved", run)) >= 4

    wait_for(has_saved_four_times)
    wait_for(lambda: len(list(tmp_path.glob("checkpoints/*step-*"))) == 2, "the pruning")
    assert run.process.poll() is None
    assert not steps_after("resumed", run)
    assert not (tmp_path / "checkpoints/.supervisor_checkpoint_done").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("receivers", ["supervisor", "trainer", "trainer and supervisor"])
def test_an_ending_signal_saves_once_and_then_ends_it(
    jobwarden, tmp_path, language, number, receivers
):
    run = jobwarden.start(
        *("--checkpoint-grace-seconds", PATIENCE_S),
        command=[*example_in(language), *ENDLESS],
        env=script_environment(),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    await_training(run)
    if "trainer" in receivers:
        os.kill(*children_of(run.helper("keeper")), number)
    if "supervisor" in receivers:
        run.process.send_signal(number)
    assert (run.wait(), run.report["warnings"]) == (128 + number, [])
    assert run.report["job"]["state"] == ("failed" if receivers == "trainer" else "cancelled")
    (step,) = steps_after("saved", run)
    assert list(tmp_path.glob(f"checkpoints/step-{step:08}-*"))


def test_a_save_that_fails_leaves_the_trainer_alive_and_frozen(jobwarden, gpu, tmp_path, language):
    quietly = ["sh", "-c", 'trap "" XFSZ; exec "$@" 2>/dev/null', "sh"]
    command = [*quietly, *example_in(language), *ENDLESS]
    run = jobwarden.start(command=command, env=script_environment())
    await_training(run)
    (pid,) = children_of(run.helper("keeper"))
    # Past this limit a write fails as it does on a full disk.
    resource.prlimit(pid, resource.RLIMIT_FSIZE, (10, resource.RLIM_INFINITY))
    gpu.set(95)
    run.await_message("the save failed")
    await_frozen(pid)
    assert not list(tmp_path.glob("checkpoints/*step-*"))


def test_a_save_that_fills_the_disk_has_failed(jobwarden, gpu, language):
    """C++ streams do not tell, so there a save that leaves no room counts as cut short."""
    size = 8 if language == "c++" else 4
    mount = 'mkdir ck && mount -t tmpfs -o size=${1}k ck ck && shift && exec "$@"'
    guard = [PROGRAM, "run", "--poll-interval-seconds", 0.02, "--checkpoint-dir", "ck", "--"]
    run = jobwarden.launch(
        ["unshare", "-rm", "sh", "-c", mount, "sh", size, *guard, *example_in(language), *ENDLESS],
        script_environment(),
    )
    await_training(run)
    gpu.set(95)
    run.await_message("the save failed")
