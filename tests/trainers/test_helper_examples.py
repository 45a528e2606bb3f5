"""The examples that need no framework, in Python and in C++, under the real supervisor."""

import re
import signal

import pytest
from harness import wait_for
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
    wait_for(lambda: len(list(tmp_path.glob("checkpoints/*"))) == 2, "the pruning")
    assert run.process.poll() is None
    assert not steps_after("resumed", run)
    assert not (tmp_path / "checkpoints/.supervisor_checkpoint_done").exists()
