"""Saves that are slow, that share a folder, or that cross the job's own end."""

from pathlib import Path

import pytest
from harness import TRAINER, TRAINER_LINE, await_frozen, await_gone, await_running, process_state

RESUME = ["--resume-from-checkpoint", "auto"]
BRIEFLY = ("--checkpoint-grace-seconds", 0.2)
OPEN_REQUEST = "exited while a checkpoint request was open"


def freeze_and_thaw(run, gpu, pid, count=1):
    gpu.set(95)
    run.await_message("no checkpoint within", count)
    await_frozen(pid)
    gpu.set(60)
    await_running(pid)


@pytest.mark.parametrize("answer", ["acknowledge", "acknowledge-and-exit", "exit"])
def test_a_slow_save_is_frozen_and_finishes_after_the_thaw(
    jobwarden, gpu, trainer, tmp_path, answer
):
    slow = f"{TRAINER_LINE} --save-as last.pt --save-after saved --on-signal {answer}"
    run = jobwarden.start(
        *BRIEFLY, "--checkpoint-dir", "ck", command=["sh", "-c", f'{slow} "$@" && touch published']
    )
    pid = trainer.await_start()["pid"]
    for count in (1, 2):
        freeze_and_thaw(run, gpu, pid, count)
    assert len(trainer.logged("signal")) == 1, "a second signal could interrupt the save"

    # Its exit after that is not the job's end.
    (tmp_path / "saved").touch()
    assert trainer.await_start(2)["argv"][-2:] == RESUME
    assert not (tmp_path / "published").exists()
    trainer.finish()
    assert (run.wait(), run.events) == (0, ["pause", "resume"] * 2)


def test_a_job_with_another_use_for_the_signal_ends_as_it_would_have(
    jobwarden, gpu, trainer, tmp_path
):
    script = f'{TRAINER_LINE} --on-signal nothing "$@" && touch published'
    run = jobwarden.start(*BRIEFLY, command=["sh", "-c", script])
    freeze_and_thaw(run, gpu, trainer.await_start()["pid"])
    trainer.finish()
    assert (run.wait(), len(trainer.logged("start"))) == (0, 1)
    assert (tmp_path / "published").exists()


@pytest.mark.parametrize("mode", ["auto", "restart"])
@pytest.mark.parametrize("wrapper", [[], ["sh", "-c", '"$@"; touch published', "sh"]])
def test_a_job_that_finishes_during_a_request_is_not_run_again(
    jobwarden, gpu, trainer, tmp_path, mode, wrapper
):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints/last.pt").write_text("yesterday's")
    run = jobwarden.start("--on-hot", mode, command=[*wrapper, *TRAINER, "--on-signal", "nothing"])
    trainer.await_start()
    gpu.set(95)
    trainer.await_event("signal")
    trainer.finish()
    run.await_message(OPEN_REQUEST)
    gpu.set(60)
    assert (run.wait(), run.report["job"]["state"]) == (0, "completed")
    assert len(trainer.logged("start")) == 1
    assert OPEN_REQUEST in run.report["warnings"][0]
    assert (tmp_path / "published").exists() == bool(wrapper)


def test_a_job_that_crashes_in_its_save_has_failed(jobwarden, gpu, trainer):
    run = jobwarden.start(command=[*TRAINER, "--on-signal", "nothing", "--save-as", "last.pt"])
    trainer.await_start()
    gpu.set(95)
    trainer.await_event("signal")
    trainer.finish(1)
    assert (run.wait(), len(trainer.logged("start"))) == (1, 1)


def start_two(jobwarden, trainer, *options, save_as):
    runs = {}
    for name in "ab":
        command = [*TRAINER, "--save-after", name, "--save-as", save_as.format(name)]
        runs[name] = jobwarden.start(*options, command=command)
    return runs, {start["pid"]: start["argv"][1] for start in map(trainer.await_start, (1, 2))}


def let_both_save(jobwarden, gpu, trainer, runs, names):
    gpu.set(95)
    first = trainer.await_event("signal")["pid"]
    (second,) = set(names) - {first}
    runs[names[second]].await_message("waits its turn, frozen")
    await_frozen(second)
    (jobwarden.folder / names[first]).touch()
    await_gone(first)
    assert trainer.await_event("signal", 2)["pid"] == second
    gpu.await_reads()
    assert process_state(second) in ("R", "S")
    (jobwarden.folder / names[second]).touch()
    await_gone(second)
    gpu.set(60)


def relaunches(trainer):
    return {start["argv"][1]: start["argv"][4:] for start in map(trainer.await_start, (3, 4))}


@pytest.mark.parametrize("mode", ["auto", "restart"])
def test_jobs_that_share_a_folder_take_turns_and_load_their_own(
    jobwarden, gpu, trainer, tmp_path, mode
):
    options = ("--on-hot", mode, "--resume-args", "--load {checkpoint}")
    runs, names = start_two(jobwarden, trainer, *options, save_as="{}.pt")
    let_both_save(jobwarden, gpu, trainer, runs, names)
    assert relaunches(trainer) == {
        name: ["--load", f"{tmp_path}/checkpoints/{name}.pt"] for name in "ab"
    }


def test_a_job_is_never_sent_to_weights_that_were_written_over_its_own(
    jobwarden, gpu, trainer, tmp_path
):
    run = jobwarden.start(command=[*TRAINER, "--save-as=last.pt"])
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_gone(pid)
    gpu.await_reads()
    (tmp_path / "checkpoints/last.pt").write_text("another job's")
    gpu.set(60)
    assert trainer.await_start(2)["argv"] == ["--save-as=last.pt"]
    assert "another job's checkpoint" in run.stderr


@pytest.mark.parametrize("file", ["checkpoints/last.pt", "elsewhere.pt"])
def test_a_job_that_has_begun_its_next_save_is_not_killed(jobwarden, gpu, tmp_path, file):
    script = f"""
        trap 'exec 3>{file}; : > "$JOBWARDEN_SENTINEL"' USR1
        echo launched >&2; sleep 1000 & wait; wait
    """
    run = jobwarden.start(command=["sh", "-c", script])
    run.await_message("launched")
    gpu.set(95)
    run.await_message(f"gone on to write '{Path(file).name}'; freezing")


@pytest.mark.parametrize("save_as", ["{{FIXED}}.pt", "{{FIXED}}-3.pt", "resnet.pt"])
@pytest.mark.parametrize("resume", ["auto", "{checkpoint}"])
def test_no_job_is_asked_to_save_over_what_another_is_going_to_load(
    jobwarden, gpu, trainer, tmp_path, resume, save_as
):
    (tmp_path / "a").touch()
    (tmp_path / "b").touch()
    jobwarden.env["FIXED"] = "last"
    options = ("--resume-args", f"--load {resume}")
    runs, names = start_two(jobwarden, trainer, *options, save_as=save_as)
    gpu.set(95)
    first = trainer.await_event("signal")["pid"]
    (second,) = set(names) - {first}
    runs[names[second]].await_message("another job resumes from")
    await_gone(first)
    gpu.set(60)
    await_running(second)
    assert trainer.await_start(3)["argv"][4] == "--load"
    assert len(trainer.logged("signal")) == 1


def test_a_job_that_is_cool_before_its_turn_goes_on_unasked(jobwarden, gpu, trainer):
    runs, names = start_two(jobwarden, trainer, save_as="{}.pt")
    gpu.set(95)
    (second,) = set(names) - {trainer.await_event("signal")["pid"]}
    await_frozen(second)
    gpu.set(60)
    await_running(second)
    trainer.finish()
    assert (runs[names[second]].wait(), len(trainer.logged("signal"))) == (0, 1)


@pytest.mark.parametrize("resume", [[], ["--resume"]])
def test_the_placeholder_names_an_earlier_runs_work_only_if_asked_to(
    jobwarden, gpu, trainer, tmp_path, resume
):
    (tmp_path / "checkpoints").mkdir()
    (tmp_path / "checkpoints/monday.pt").write_text("weights")
    options = ("--on-hot", "restart", "--resume-args", "--load {checkpoint}", *BRIEFLY, *resume)
    jobwarden.start(*options, command=[*TRAINER, "--on-signal=nothing"])
    first = trainer.await_start()
    gpu.set(95)
    await_gone(first["pid"])
    gpu.set(60)
    asked_for = ["--load", f"{tmp_path}/checkpoints/monday.pt"] if resume else []
    assert first["argv"][1:] == trainer.await_start(2)["argv"][1:] == asked_for


def test_a_job_whose_checkpoint_cannot_be_named_is_frozen(jobwarden, gpu, trainer):
    run = jobwarden.start("--resume-args", "--load {checkpoint}")
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    run.await_message("not clear what in")
    gpu.set(60)
    await_running(pid)


def test_the_placeholder_names_the_folder_that_deepspeed_loads(jobwarden, gpu, tmp_path):
    script = """
        save() {
            mkdir -p ck/global_step7; echo weights > ck/global_step7/mp_rank_00_model_states.pt
            printf global_step7 > ck/latest; echo code > ck/zero_to_fp32.py
            : > "$JOBWARDEN_SENTINEL"
        }
        trap save USR1; echo "launched with $@" >&2; sleep 1000 & wait; wait
    """
    options = ("--checkpoint-dir", "ck", "--resume-args", "--load {checkpoint}")
    run = jobwarden.start(*options, command=["sh", "-c", script])
    run.await_message("launched")
    gpu.set(95)
    run.await_message("acknowledged")
    gpu.set(60)
    run.await_message(f"launched with --load {tmp_path}/ck\n")
