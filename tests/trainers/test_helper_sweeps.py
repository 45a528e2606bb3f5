"""Each training of a run has its own checkpoints, and none needs an argument to resume."""

import random
import shlex
from pathlib import Path

import pytest
from harness import await_gone
from pausing import Training, python, script_environment

SWEEP = python(Path(__file__).with_name("sweeping_trainer.py"))
LINE = shlex.join(map(str, SWEEP))
SWEEPS = {
    "a loop": SWEEP,
    "a loop that skips": [*SWEEP, "--skip-finished"],
    "a queue that skips": [*SWEEP, "--skip-finished", "--from-a-queue"],
    "dated folders": [*SWEEP, "--dated-folder"],
    "a shell's loop": [
        "sh",
        "-c",
        f'set -e; for fold in 0 1 2; do {LINE} --folds $fold "$@"; done',
    ],
}


def assert_as_uninterrupted(folder):
    for fold in "012":
        assert (folder / f"result-{fold}").read_text() == " ".join(f"{fold}.{n}" for n in "1234")


@pytest.mark.parametrize("name", SWEEPS)
def test_each_fold_resumes_from_its_own_checkpoint(jobwarden, gpu, tmp_path, name):
    chance = random.Random(name)
    moments = [f"{fold}.{chance.randint(1, 3)}" for fold in "012"]
    training = Training(jobwarden, gpu, SWEEPS[name], "--on-hot", "restart", hold_at=moments)
    training.pause(3)
    training.finish()
    assert_as_uninterrupted(tmp_path)
    assert set(moments) <= set(training.steps("start"))


def test_processes_with_the_same_arguments_are_told_apart_by_their_order(jobwarden, gpu):
    command = ["sh", "-c", f'{LINE} --folds 0 "$@"; TEST_HOLD_AT=0.2 {LINE} --folds 0 "$@"']
    training = Training(jobwarden, gpu, command, "--on-hot", "restart")
    training.pause()
    training.finish()
    assert training.steps("start") == ["0.0", "0.0", "0.4", "0.2"]


@pytest.mark.parametrize("name", ["a loop", "a shell's loop"])
def test_a_later_fold_is_frozen_as_the_earlier_would_run_again(jobwarden, gpu, tmp_path, name):
    training = Training(jobwarden, gpu, SWEEPS[name], hold_at=["1.2"])
    training.pause_frozen("other trainings")
    training.finish()
    assert training.steps("start") == ["0.0", "1.0", "2.0"]
    assert_as_uninterrupted(tmp_path)


@pytest.mark.parametrize("name", [name for name in SWEEPS if name != "dated folders"])
def test_a_sweep_that_was_told_to_end_goes_on_with_resume(jobwarden, gpu, tmp_path, name):
    ended = Training(jobwarden, gpu, SWEEPS[name], hold_at=["1.2"])
    ended.await_event("holding")
    ended.run.process.terminate()
    assert ended.run.wait() == 143
    resumed = Training(jobwarden, gpu, SWEEPS[name], "--resume")
    resumed.finish()
    assert resumed.steps("start")[-2:] == ["1.2", "2.0"]
    assert_as_uninterrupted(tmp_path)


@pytest.mark.parametrize("option", [[], ["--passes-none"], ["--passes-none", "--raises"]])
def test_a_script_that_takes_no_resume_option_is_relaunched(jobwarden, gpu, tmp_path, option):
    training = Training(jobwarden, gpu, [*SWEEP, *option], hold_at=["0.1", "0.3"])
    training.pause(2)
    training.finish()
    assert training.steps("start") == ["0.0", "0.1", "0.3", "1.0", "2.0"]
    assert training.run.stderr.count("warning: the job seems to refuse") == bool(option)
    assert_as_uninterrupted(tmp_path)


def test_what_follows_a_training_is_not_begun_before_the_kill(jobwarden, gpu, tmp_path):
    command = ["sh", "-c", f'for n in 0 1 2; do {LINE} --skip-finished --folds $n "$@"; done']
    training = Training(jobwarden, gpu, command, hold_at=["0.4"])
    training.pause()
    training.finish()
    assert training.steps("start") == ["0.0", "0.4", "1.0", "2.0"]
    assert_as_uninterrupted(tmp_path)


def test_a_fold_that_follows_a_skipped_one_does_not_take_its_place(jobwarden, gpu, tmp_path):
    skipping = f"{LINE} --skip-finished --folds"
    wait = 'test "$JOBWARDEN_ATTEMPT" = 1 || { echo between >&2; sleep 1000; }'
    run = jobwarden.start(
        *("--on-hot", "restart", "--checkpoint-grace-seconds", 0.1, "--resume-args", ""),
        command=["sh", "-c", f"{skipping} 0; {wait}; {skipping} 1; {skipping} 2"],
        env=script_environment(),
    )
    run.await_message("between")
    gpu.set(95)
    run.await_message("no checkpoint acknowledged")
    gpu.set(60)
    assert run.wait() == 0
    assert_as_uninterrupted(tmp_path)


def start_with_a_module(jobwarden, gpu, **options):
    module = jobwarden.folder / "model.py"
    module.write_text("RATE = 0.1\n")
    command = ["sh", "-c", f'PYTHONPATH=$PYTHONPATH:$PWD {LINE} --imports model "$@"']
    training = Training(jobwarden, gpu, command, hold_at=["0.2"], **options)
    training.await_event("holding")
    return training, module


def test_a_module_that_is_edited_during_the_run_freezes_it(jobwarden, gpu):
    training, module = start_with_a_module(jobwarden, gpu)
    module.write_text("RATE = 0.2\n")
    training.pause_frozen("model.py changed")
    training.finish()
    assert training.steps("start") == ["0.0", "1.0", "2.0"]


def test_a_module_that_is_edited_after_the_kill_is_named(jobwarden, gpu):
    training, module = start_with_a_module(jobwarden, gpu)
    training.heat()
    await_gone(training.logged("holding")[0]["pid"])
    module.write_text("RATE = 0.2\n")
    gpu.set(60)
    training.finish()
    assert training.run.report["warnings"][0].startswith("model.py changed")
