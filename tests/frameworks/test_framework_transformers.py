"""The callback for the Hugging Face Trainer, and the Trainer's own answer to SIGTERM."""

from framework_support import SCRIPTS, Isolated, require, torchrun
from trainers.pausing import EXAMPLES, Training, behind_bash, python

require("torch", "transformers", "accelerate")

SCRIPT = SCRIPTS / "transformers_trainer.py"


def saved_steps(tmp_path):
    return sorted(int(path.name.split("-")[1]) for path in tmp_path.glob("checkpoints/checkp*"))


def test_resumes_at_the_saved_step(jobwarden, gpu, tmp_path):
    command = behind_bash(python(SCRIPT, "--workers", "fork"))
    # In the middle of an epoch, at the end of one, and at the very end.
    training = Training(jobwarden, gpu, command, hold_at=[3, 10, 12])
    training.pause(3)
    training.finish()
    assert training.steps("start") == [0, 3, 10, 12]
    assert saved_steps(tmp_path) == [10, 12]
    assert (tmp_path / "after_training").read_text() == "next\n"

    from safetensors.torch import load_file

    at_last_step = load_file(tmp_path / "checkpoints/checkpoint-12/model.safetensors")
    weights = [*at_last_step["layers.1.weight"][0].tolist(), at_last_step["layers.1.bias"].item()]
    assert training.logged("end")[-1]["weights"] == weights


def test_resumes_with_spawned_workers_and_spares_another_runs_checkpoint(jobwarden, gpu, tmp_path):
    yesterdays = {"trainer_state.json": "{}", "jobwarden-complete.txt": "yesterday extra\n"}
    folders = [tmp_path / f"checkpoints/checkpoint-{step}" for step in (1, 3, 900)]
    for folder in folders:
        folder.mkdir(parents=True)
        for name, text in yesterdays.items():
            (folder / name).write_text(text)
    training = Training(jobwarden, gpu, python(SCRIPT, "--workers", "spawn"), hold_at=[3])
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 4]
    assert training.steps("end") == [12]
    for folder in folders:
        assert {file.name: file.read_text() for file in folder.iterdir()} == yesterdays


def test_two_ranks_resume_together(jobwarden, gpu):
    # Otherwise the ranks' device is "cpu:0", onto which the Trainer cannot load its optimizer.
    env = {"ACCELERATE_TORCH_DEVICE": "cpu"}
    training = Training(Isolated(jobwarden), gpu, torchrun(SCRIPT), hold_at=[4], env=env)
    training.pause(ranks=2)
    training.finish()
    assert training.steps("start") == [0, 0, 4, 4]
    assert training.steps("end") == [12, 12]


def test_a_kill_while_saving_resumes_from_the_previous_checkpoint(jobwarden, gpu, tmp_path):
    command = python(SCRIPT, "--save-steps", "3")
    training = Training(jobwarden, gpu, command, hold_at=[4], env={"TEST_STALL_AT": "4"})
    training.pause_and_kill_while_saving()
    training.finish()
    assert training.steps("start") == [0, 3]
    assert {3, 6, 9, 12} <= set(saved_steps(tmp_path))


def test_jit_checkpoints_need_no_callback(jobwarden, gpu):
    options = ["--checkpoint-signal", "TERM"]
    options += ["--resume-args", "--resume_from_checkpoint {checkpoint}"]
    training = Training(jobwarden, gpu, python(SCRIPT, "--jit"), *options, hold_at=[4])
    training.heat()
    training.await_event("end")
    gpu.set(60)
    training.finish()
    assert training.steps("start") == [0, 4]
    assert training.steps("end")[-1] == 12


def test_the_example_runs(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, python(EXAMPLES / "train_transformers.py", "--steps", "5"))
    training.finish()
    assert (tmp_path / "checkpoints/checkpoint-5/jobwarden-complete.txt").exists()
