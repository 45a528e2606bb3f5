"""The callback for the Hugging Face Trainer: a paused training ends as an uninterrupted one."""

import importlib.metadata
import json
import random
import shutil
import signal
import sys

import pytest
from framework_support import SCRIPTS, Isolated, require, torchrun
from trainers.pausing import EXAMPLES, PATIENCE_S, Training, python

require("torch", "transformers", "accelerate")
sys.path.append(str(SCRIPTS))

from transformers_launches import KILLED, Job  # noqa: E402

SCRIPT = SCRIPTS / "transformers_trainer.py"
BY_EPOCH = {"save_strategy": "epoch", "eval_strategy": "epoch"}
# The loss falls, so by this measure the first model stays the best.
FIRST_IS_BEST = {
    "metric_for_best_model": "loss",
    "greater_is_better": True,
    "load_best_model_at_end": True,
}
EVERY_TWO = {"save_strategy": "steps", "save_steps": 2, "eval_strategy": "steps", "eval_steps": 2}


def by_rank(job, event, field):
    return [it[field] for it in sorted(job.logged(event), key=lambda it: it["rank"])]


def files(output_dir):
    """Those that the Trainer makes by itself, with the weights' content."""
    return {
        path.relative_to(output_dir): path.suffix == ".safetensors" and path.read_bytes()
        for path in output_dir.glob("checkpoint-*/*")
        if path.name != "jobwarden.json"
    }


def pause_checkpoints(job):
    return sorted(int(it.name.split("-")[1]) for it in job.output_dir.glob("_jobwarden/*step-*"))


def assert_same_result(job, plain):
    for field in ("step", "weights", "next_draw"):
        assert by_rank(job, "end", field) == by_rank(plain, "end", field)
    assert job.logged("end")[-1]["losses"] == pytest.approx(plain.logged("end")[-1]["losses"])


def assert_same_training(job, plain):
    assert by_rank(job, "batch", "samples") == by_rank(plain, "batch", "samples")
    assert by_rank(job, "evaluation", "step") == by_rank(plain, "evaluation", "step")
    assert_same_result(job, plain)


def assert_same(job, plain):
    assert_same_training(job, plain)
    assert files(job.output_dir) == files(plain.output_dir)


@pytest.fixture
def twins(tmp_path):
    """A job to interrupt, and the same one run to its end without the callback."""

    def make(*words, **settings):
        plain = Job(tmp_path / "plain", *words, "--no-callback", **settings)
        assert plain.launch() == 0
        return Job(tmp_path / "paused", *words, **settings), plain

    return make


EXACT = {
    "ordinary": ([], {}),
    "two ranks": ([], {"ranks": 2, **BY_EPOCH}),
    "workers": ([], {"dataloader_num_workers": 2}),
    "accumulation": ([], {"gradient_accumulation_steps": 2, "lr_scheduler_type": "linear"}),
    "one step an epoch": ([], {"per_device_train_batch_size": 10, **BY_EPOCH}),
    "data that knows the epoch": (["--data", "ByEpoch"], {}),
    "rotation": ([], {"save_total_limit": 2, "eval_on_start": True, **BY_EPOCH}),
    "only the model": ([], {"save_only_model": True, **BY_EPOCH}),
    "only the best": ([], {"save_total_limit": 1, **EVERY_TWO, **FIRST_IS_BEST}),
    "early stopping": (["--patience", "3"], {**EVERY_TWO, **FIRST_IS_BEST}),
    "stopped by a callback": (["--callback", "Stopper"], {}),
    "plateau": ([], {"lr_scheduler_type": "reduce_lr_on_plateau", **BY_EPOCH, **FIRST_IS_BEST}),
}


@pytest.mark.parametrize("case", EXACT)
def test_pauses_change_nothing(twins, case):
    words, settings = EXACT[case]
    job, plain = twins(*words, **settings)
    last = plain.steps("end")[0]
    # Step 5 ends an epoch, and step 7 is in the second.
    steps = sorted({random.Random(case).randrange(1, last), 5, 7, last})
    for step in steps:
        assert job.launch(f"step {step}") == KILLED
    assert job.launch() == 0
    assert sorted(set(job.steps("start"))) == [0, *steps]
    assert_same(job, plain)
    assert pause_checkpoints(job) in ([], [last])


INEXACT = {
    "iterable dataset": (["--data", "Stream"], {}),
    "draws random numbers": (["--data", "Noisy"], {}),
    "collator draws": (["--data", "Noisy"], {"dataloader_num_workers": 1}),
    "which a resume would change": (["--data", "PrivatelyNoisy"], {}),
    "persistent workers": (
        [],
        {"dataloader_num_workers": 1, "dataloader_persistent_workers": True},
    ),
    "order of its RandomSampler": ([], {"accelerator_config": {"use_seedable_sampler": False}}),
    "ignore_data_skip": ([], {"ignore_data_skip": True}),
    "callback StepCounter": (["--callback", "StepCounter"], {}),
    "frozen weights": (["--callback", "Freezer"], {}),
    "cut short": (["--callback", "EpochCutter"], {}),
    "its own training_step": (["--own-step"], {}),
}


@pytest.mark.parametrize("reason", INEXACT)
def test_an_inexact_resume_is_declared_and_the_save_changes_nothing(twins, reason):
    words, settings = INEXACT[reason]
    job, plain = twins(*words, **settings)
    assert job.launch(f"step {random.Random(reason).choice([1, 7])}") == 0
    assert reason in job.logged("acknowledged")[0]["objection"]
    assert_same(job, plain)


@pytest.mark.parametrize("folds", ["one-callback", "own-callbacks"])
def test_each_fold_resumes_its_own_training(twins, folds):
    job, plain = twins("--folds", "one-callback")
    job.words[-1] = folds
    assert job.launch("step 2") == KILLED
    assert job.launch("step 7", restarts=True) == KILLED
    assert "other trainings" in job.logged("acknowledged")[-1]["objection"]
    assert job.launch() == 0
    assert job.steps("start") == [0, 2, 0, 4, 7, 0]
    assert by_rank(job, "batch", "samples") == by_rank(plain, "batch", "samples")
    assert by_rank(job, "end", "weights")[-3:] == by_rank(plain, "end", "weights")


def test_an_output_dir_named_after_the_launch_resumes_and_finds_its_best_model(twins):
    job, plain = twins("--dated", **EVERY_TWO, **FIRST_IS_BEST)
    assert job.launch("step 7") == KILLED
    earlier = job.folder / "launch0/checkpoints/_jobwarden"
    assert job.launch(JOBWARDEN_CHILD_FOLDERS=str(earlier)) == 0
    assert_same_training(job, plain)
    assert not list(earlier.glob("step-*"))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_an_ending_signal_saves_first(twins, number):
    job, plain = twins()
    assert job.launch("step 8", number) == -number
    job.new_run()
    assert job.launch(resume=True) == 0
    assert_same(job, plain)


def test_a_training_that_stopped_early_is_not_continued(twins):
    job, plain = twins("--patience", "3", **EVERY_TWO, **FIRST_IS_BEST)
    assert job.launch("upload 8", signal.SIGTERM) == -signal.SIGTERM
    job.new_run()
    assert job.launch(resume=True) == 0
    assert_same(job, plain)


def test_a_finished_training_can_be_made_longer(twins):
    job, plain = twins()
    job.words.append("--max-steps=8")
    assert job.launch() == 0
    job.new_run()
    job.words[-1] = "--max-steps=12"
    assert job.launch(resume=True) == 0
    assert job.steps("start") == [0, 8]
    assert by_rank(job, "batch", "samples") == by_rank(plain, "batch", "samples")
    assert job.logged("end")[-1]["weights"] == plain.logged("end")[-1]["weights"]


def require_jit():
    if importlib.metadata.version("transformers").startswith("4."):
        pytest.skip("enable_jit_checkpoint came with Transformers 5")


def test_with_jit_checkpoints_train_does_not_return_half_way(twins):
    require_jit()
    job, plain = twins(enable_jit_checkpoint=True)
    assert job.launch("step 3", signal.SIGTERM) == -signal.SIGTERM
    assert job.launch("step 7", signal.SIGTERM, JOBWARDEN_CHILD_SIGNAL="15") == KILLED
    assert job.launch() == 0
    assert_same(job, plain)


@pytest.mark.parametrize(("ranks", "failing"), [(1, 0), (2, 0), (2, 1)])
def test_a_full_disk_fails_the_save_and_not_the_training(twins, ranks, failing):
    job, plain = twins(ranks=ranks, **EVERY_TWO, **FIRST_IS_BEST)
    assert job.launch("step 7", TEST_FULL_AT=f"{failing} 7") == 0
    assert not job.logged("acknowledged")
    assert not pause_checkpoints(job)
    assert_same(job, plain)


@pytest.mark.parametrize(("moment", "start"), [("save 6", 4), ("rotation 6", 6)])
def test_a_kill_while_the_trainer_saves_leaves_a_checkpoint(twins, moment, start):
    job, plain = twins(save_total_limit=1, **EVERY_TWO)
    assert job.launch(moment, signal.SIGKILL) == KILLED
    assert job.launch() == 0
    assert job.steps("start") == [0, start]
    assert_same_result(job, plain)
    assert files(job.output_dir) == files(plain.output_dir)


def test_another_run_in_the_output_dir_takes_nothing_away(twins):
    job, plain = twins(save_total_limit=1, **BY_EPOCH)
    assert job.launch("step 7") == KILLED
    other = Job(job.folder, "--data", "ByEpoch", save_total_limit=1, **BY_EPOCH)
    other.new_run()
    assert other.launch(TEST_LOG=str(job.folder / "other.log")) == 0
    assert job.launch() == 0
    assert_same(job, plain)


def leave_checkpoints_without_the_callback(job):
    job.words.append("--no-callback")
    assert job.launch("step 7", signal.SIGKILL) == KILLED
    job.words.pop()
    job.new_run()


def assert_resumes_at_step_6(job, plain):
    assert job.launch(resume=True) == 0
    assert job.steps("start") == [0, 6]
    assert by_rank(job, "batch", "samples") == by_rank(plain, "batch", "samples")
    assert by_rank(job, "end", "weights") == by_rank(plain, "end", "weights")
    assert files(job.output_dir) == files(plain.output_dir)


def test_checkpoints_from_before_the_callback_are_resumed(twins):
    job, plain = twins(save_total_limit=2, **EVERY_TWO)
    leave_checkpoints_without_the_callback(job)
    half_written = shutil.copytree(job.output_dir / "checkpoint-6", job.output_dir / "checkpoint-8")
    (half_written / "trainer_state.json").write_text('{"global_step": 8')
    assert_resumes_at_step_6(job, plain)


def test_checkpoints_of_the_earlier_callback_are_resumed(twins):
    job, plain = twins(save_total_limit=2, **EVERY_TWO)
    leave_checkpoints_without_the_callback(job)
    (job.output_dir / "checkpoint-4/jobwarden-complete.txt").write_text("monday\n")
    (job.output_dir / "checkpoint-6/jobwarden-complete.txt").write_text("tuesday extra\n")
    (job.output_dir / ".run-tuesday").write_text("slurm_job=\ncontinues_run=monday\n")
    assert_resumes_at_step_6(job, plain)


def test_a_run_with_other_arguments_is_not_resumed(tmp_path):
    job = Job(tmp_path, **BY_EPOCH)
    assert job.launch() == 0
    job.new_run()
    job.settings["learning_rate"] = 0.5
    assert job.launch(resume=True) == 1
    assert str(job.output_dir / "checkpoint-12") in job.logged("error")[0]["text"]


def test_ranks_refuse_to_start_from_different_checkpoints(tmp_path):
    job = Job(tmp_path, "--first-rank-only", ranks=2)
    assert job.launch("step 3") == KILLED
    assert job.launch() == 1
    assert ["different checkpoints" in it["text"] for it in job.logged("error")] == [True, True]


def test_supervised_with_no_resume_option_through_a_pause_and_a_term(jobwarden, gpu, twins):
    _, plain = twins()
    command = python(SCRIPT, "--no-value")
    first = Training(jobwarden, gpu, command, hold_at=[3, 7])
    first.pause()
    first.await_event("holding", 2)
    first.run.process.send_signal(signal.SIGTERM)
    assert first.run.wait(PATIENCE_S) in (-signal.SIGTERM, 128 + signal.SIGTERM)
    same_log = {"TEST_LOG": str(jobwarden.folder / "training0.log")}
    Training(jobwarden, gpu, command, "--resume", env=same_log).finish()
    assert first.steps("start") == [0, 3, 7]
    assert_same_training(first, plain)


def test_supervised_with_two_ranks(jobwarden, gpu, twins):
    _, plain = twins(ranks=2)
    training = Training(Isolated(jobwarden), gpu, torchrun(SCRIPT), hold_at=[7])
    training.pause(ranks=2)
    training.finish()
    assert training.steps("start") == [0, 0, 7, 7]
    assert_same_training(training, plain)


def test_random_numbers_are_noticed_in_a_spawned_worker(twins):
    job, plain = twins("--data", "Noisy", max_steps=3, dataloader_num_workers=1)
    job.words.append("--spawn")
    assert job.launch("step 2") == 0
    assert "random numbers" in job.logged("acknowledged")[0]["objection"]
    assert_same(job, plain)


def test_jit_checkpoints_need_no_callback(jobwarden, gpu):
    require_jit()
    options = ["--checkpoint-signal", "TERM"]
    options += ["--resume-args", "--resume_from_checkpoint {checkpoint}"]
    settings = json.dumps({"enable_jit_checkpoint": True})
    command = python(SCRIPT, "--no-callback", "--settings", settings)
    training = Training(jobwarden, gpu, command, *options, hold_at=[4])
    training.heat()
    training.await_event("end")
    gpu.set(60)
    training.finish()
    assert training.steps("start") == [0, 4]
    assert training.steps("end")[-1] == 12


def test_the_example_runs(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, python(EXAMPLES / "train_transformers.py", "--steps", "5"))
    training.finish()
    assert (tmp_path / "checkpoints/checkpoint-5/jobwarden.json").exists()
    progress = training.run.report["progress"]
    assert (progress["steps"], progress["steps_done"]) == (5, 5)
    assert progress["loss"] > 0
