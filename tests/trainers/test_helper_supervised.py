"""The Python helper under the real supervisor."""

import os
import signal
from pathlib import Path

import pytest
from harness import Trainer
from pausing import Training, behind_bash, python, script_environment

COUNTER = python(Path(__file__).with_name("counting_trainer.py"))
SENTINEL = "checkpoints/.supervisor_checkpoint_done"


def test_resumes_at_each_saved_step_with_no_signal_and_no_sentinel(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, COUNTER, hold_at=[2, 5, 7])
    training.pause(3)
    training.finish()
    assert training.steps("start") == [0, 2, 5, 7]
    assert not training.logged("signalled")
    assert not (tmp_path / SENTINEL).exists()
    kept = [path.name[:13] for path in sorted(tmp_path.glob("checkpoints/*step-*"))]
    assert kept == ["step-00000007", "step-00000010"]


def test_a_wrapper_does_not_go_on_during_a_pause(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, behind_bash(COUNTER), hold_at=[4])
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 4]
    assert (tmp_path / "after_training").read_text() == "next\n"


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_worker_neither_registers_nor_takes_the_request(jobwarden, gpu, method):
    training = Training(jobwarden, gpu, [*COUNTER, "--worker", method], hold_at=[4])
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 4]
    assert {entry["pid"] for entry in training.logged("saved")} <= {
        entry["pid"] for entry in training.logged("start")
    }
    assert training.logged("worker")[0]["connections"] == (1 if method == "fork" else 0)


def test_a_request_after_the_last_step_is_answered(jobwarden, gpu):
    training = Training(jobwarden, gpu, COUNTER, hold_at=["end"])
    training.pause()
    training.finish()
    assert training.steps("start") == [0, 10]
    assert training.steps("saved") == [10]


def test_a_kill_while_saving_resumes_from_the_previous_checkpoint(jobwarden, gpu, tmp_path):
    command = [*COUNTER, "--every-steps", "3"]
    training = Training(jobwarden, gpu, command, hold_at=[5], env={"TEST_STALL_AT": "5"})
    training.pause_and_kill_while_saving()
    training.finish()
    assert training.steps("start") == [0, 3]
    assert not list(tmp_path.glob("checkpoints/.*.tmp"))


@pytest.mark.parametrize("control", ["--unset=JOBWARDEN_CONTROL", "JOBWARDEN_CONTROL=test-{}"])
def test_without_the_socket_the_signal_and_the_sentinel_serve(jobwarden, gpu, tmp_path, control):
    command = ["env", control.format(tmp_path.name), *COUNTER]
    training = Training(jobwarden, gpu, command, hold_at=[3, 6])
    training.pause(2)
    training.finish()
    assert training.steps("start") == [0, 3, 6]
    assert len(training.logged("signalled")) == 2


def test_a_forwarded_signal_saves_and_training_goes_on(jobwarden, gpu, tmp_path):
    training = Training(jobwarden, gpu, COUNTER, hold_at=[4])
    training.await_event("holding")
    training.run.process.send_signal(signal.SIGUSR1)
    training.finish()
    assert training.steps("saved") == [4, 10]
    assert training.steps("start") == [0]
    assert not (tmp_path / SENTINEL).exists()


def test_jobs_that_share_a_folder_do_not_acknowledge_for_each_other(jobwarden, gpu, tmp_path):
    stalled = Training(jobwarden, gpu, COUNTER, hold_at=[3], env={"TEST_STALL_AT": "3"})
    prompt = Training(jobwarden, gpu, COUNTER, hold_at=[6])
    stalled.await_event("holding")
    prompt.heat()
    stalled.await_event("stalled")
    prompt.run.await_message("checkpoint acknowledged")
    assert not (tmp_path / SENTINEL).exists()
    # Nor does the sentinel of a third job, one without the helper, count.
    (tmp_path / SENTINEL).touch()
    gpu.await_reads(20)
    assert "acknowledged" not in stalled.run.stderr

    stalled.pause_and_kill_while_saving()
    prompt.finish()
    stalled.finish()
    assert prompt.steps("start") == [0, 6]
    assert stalled.steps("start") == [0, 0]


def test_behind_a_wrapper_that_drops_its_arguments_it_saves_and_is_frozen(jobwarden, gpu):
    training = Training(jobwarden, gpu, ["sh", "-c", 'exec "$0" "$1"', *COUNTER], hold_at=[4])
    training.pause_frozen("may not pass the resume arguments on")
    training.finish()
    assert (training.steps("start"), training.steps("saved")) == ([0], [4, 10])


def test_a_job_that_finishes_with_a_request_open_is_not_run_again(jobwarden, gpu, tmp_path):
    script = "from script_support import *; from jobwarden.checkpoint import *; import os\n"
    script += "it = Checkpointer(print); it.resolve(); log('start'); hold(1); os._exit(0)"
    training = Training(jobwarden, gpu, python("-c", script), hold_at=[1])
    training.heat()
    training.finish()
    assert len(training.logged("start")) == 1
    assert "request was open" in training.run.report["warnings"][0]


def test_ctrl_c_does_not_wait_for_a_save(jobwarden, gpu):
    command = ["env", "--default-signal=INT", *COUNTER]
    training = Training(jobwarden, gpu, command, hold_at=[4])
    training.await_event("holding")
    training.run.process.send_signal(signal.SIGINT)
    assert (training.run.wait(), training.steps("saved")) == (130, [])


def test_term_as_the_checkpoint_signal_still_ends_the_job(jobwarden, gpu):
    training = Training(jobwarden, gpu, COUNTER, "--checkpoint-signal", "TERM", hold_at=[4])
    training.await_event("holding")
    training.run.process.terminate()
    assert (training.run.wait(), training.steps("saved")) == (143, [4])


def test_a_trainer_that_never_gets_to_a_step_ends_with_the_grace_time(jobwarden, gpu):
    training = Training(jobwarden, gpu, COUNTER, "--checkpoint-grace-seconds", 0.2, hold_at=[4])
    os.kill(training.await_event("holding")["pid"], signal.SIGTERM)
    assert (training.run.wait(), training.steps("saved")) == (143, [])


def test_a_new_run_with_resume_continues_the_earlier_one(jobwarden, gpu):
    Training(jobwarden, gpu, COUNTER).finish()
    second = Training(jobwarden, gpu, [*COUNTER, "--steps", "20"], "--resume", hold_at=[15])
    second.pause()
    second.finish()
    assert second.steps("start") == [10, 15]
    assert second.run.stderr.count("which an earlier run saved") == 1


@pytest.mark.parametrize("by_path", [False, True])
def test_a_resumed_run_that_is_killed_while_it_loads_still_continues_the_earlier_one(
    jobwarden, gpu, tmp_path, by_path
):
    Training(jobwarden, gpu, COUNTER).finish()
    named = ["--resume-from-checkpoint", *tmp_path.glob("checkpoints/step-*")] * by_path
    script = 'test "$JOBWARDEN_ATTEMPT" = 0 && exec sleep 1000; exec "$@"'
    run = jobwarden.start(
        *([] if by_path else ["--resume"]),
        *("--on-hot", "restart", "--checkpoint-grace-seconds", 0.1),
        command=["sh", "-c", script, "sh", *COUNTER, *named],
        env=script_environment(),
    )
    run.await_message("guarding")
    gpu.set(95)
    run.await_message("no checkpoint acknowledged")
    gpu.set(60)
    assert (run.wait(), Trainer(tmp_path).logged("start")[0]["step"]) == (0, 10)
