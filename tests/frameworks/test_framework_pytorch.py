"""Plain PyTorch, alone and under torchrun."""

import os
import shlex
import signal

import pytest
from framework_support import SCRIPTS, Isolated, launches, on_loopback_only, require, torchrun
from harness import PROGRAM, Trainer, children_of, process_state, wait_for
from trainers.pausing import (
    EXAMPLES,
    PATIENCE_S,
    Training,
    behind_bash,
    python,
    script_environment,
)

require("torch")

SCRIPT = SCRIPTS / "pytorch_trainer.py"
_uninterrupted = {}


def final_weights(training):
    (weights,) = {entry["weights"] for entry in training.logged("end")}
    return weights


def uninterrupted_weights(jobwarden, gpu, ranks):
    if ranks not in _uninterrupted:
        program = jobwarden if ranks == 1 else Isolated(jobwarden)
        command = python(SCRIPT) if ranks == 1 else torchrun(SCRIPT)
        training = Training(program, gpu, command, "--checkpoint-dir", "uninterrupted")
        training.finish()
        _uninterrupted[ranks] = final_weights(training)
    return _uninterrupted[ranks]


@pytest.mark.parametrize(
    "command",
    [behind_bash(python(SCRIPT, "--workers", "fork")), python(SCRIPT, "--workers", "spawn")],
    ids=["bash-fork", "spawn"],
)
def test_three_pauses_do_not_change_the_weights(jobwarden, gpu, command):
    training = Training(jobwarden, gpu, command, hold_at=[2, 5, 9])
    training.pause(3)
    training.finish()
    assert training.steps("start") == launches(training, [0, 2, 5, 9])
    assert final_weights(training) == uninterrupted_weights(jobwarden, gpu, ranks=1)


def test_three_pauses_do_not_change_the_weights_of_two_ranks(jobwarden, gpu, tmp_path):
    command = behind_bash(torchrun(SCRIPT, "--workers", "fork"))
    training = Training(Isolated(jobwarden), gpu, command, hold_at=[2, 5, 9])
    training.pause(3, ranks=2)
    training.finish()
    assert training.steps("start") == sorted(2 * launches(training, [0, 2, 5, 9]))
    assert not (tmp_path / "checkpoints/.supervisor_checkpoint_done").exists()
    assert (tmp_path / "after_training").read_text() == "next\n"
    assert final_weights(training) == uninterrupted_weights(jobwarden, gpu, ranks=2)


def test_all_ranks_save_when_one_is_asked(jobwarden, gpu, tmp_path):
    training = Training(Isolated(jobwarden), gpu, torchrun(SCRIPT, "--signal-last-rank-at", "4"))
    training.finish()
    assert training.steps("saved") == [4, 4, 12, 12]
    saved = sorted(file.name for file in tmp_path.glob("checkpoints/step-00000004-*/*"))
    assert saved == ["rank0.pt", "rank1.pt"]


def test_a_handler_and_the_sentinel_are_enough_under_torchrun(jobwarden, gpu):
    command = torchrun(SCRIPT, "--own-handler", "--workers", "spawn")
    training = Training(Isolated(jobwarden), gpu, command, hold_at=[5])
    training.pause(ranks=2)
    training.finish()
    assert training.steps("start") == [0, 0, 5, 5]
    assert final_weights(training) == uninterrupted_weights(jobwarden, gpu, ranks=2)


def test_a_kill_while_saving_resumes_from_the_previous_checkpoint(jobwarden, gpu):
    command = python(SCRIPT, "--every-steps", "3")
    training = Training(jobwarden, gpu, command, hold_at=[5], env={"TEST_STALL_AT": "5"})
    training.pause_and_kill_while_saving()
    training.finish()
    assert training.steps("start") == [0, 3]
    assert final_weights(training) == uninterrupted_weights(jobwarden, gpu, ranks=1)


def test_the_example_saves_under_torchrun_and_resumes_alone(jobwarden, gpu):
    example = EXAMPLES / "train_pytorch.py"
    Training(Isolated(jobwarden), gpu, torchrun(example, "--steps", "10")).finish()
    resumed = Training(jobwarden, gpu, python(example, "--steps", "20"), "--resume")
    resumed.finish()
    assert "resumed at step 10" in resumed.run.stdout
    assert "step 20/20" in resumed.run.stdout


@pytest.mark.parametrize("workers", ["fork", "spawn"])
def test_a_term_to_every_process_saves_and_the_next_run_ends_the_same(jobwarden, gpu, workers):
    command = python(SCRIPT, "--workers", workers)
    ended = Training(jobwarden, gpu, command, hold_at=[5])
    trainer = ended.await_event("holding")["pid"]
    # As Slurm does where it tracks a job by its parents.
    children = children_of(trainer)
    for pid in [trainer, *children]:
        os.kill(pid, signal.SIGTERM)
    if workers == "spawn":
        wait_for(lambda: None in map(process_state, children), "the worker's death")
    ended.run.process.terminate()
    assert (ended.run.wait(), ended.steps("saved")) == (143, [5])
    resumed = Training(jobwarden, gpu, command, "--resume")
    resumed.finish()
    assert resumed.steps("start") == [5]
    assert final_weights(resumed) == uninterrupted_weights(jobwarden, gpu, ranks=1)


def test_two_nodes_outlast_a_freeze_that_would_drop_one_from_the_rendezvous(
    jobwarden, gpu, tmp_path
):
    # Three missed heartbeats of a second each, where the default is of five.
    rendezvous = ["--nnodes=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:29400"]
    rendezvous += ["--rdzv-conf=keep_alive_interval=1,read_timeout=4", "--local-addr=127.0.0.1"]
    node = shlex.join(python("-m", "torch.distributed.run", *rendezvous, str(SCRIPT)))
    both = f'TEST_HOLD_AT= {node} & "$@" {node} && wait $!'
    guard = [PROGRAM, "run", "--poll-interval-seconds", 0.02, "--"]
    env = script_environment(TEST_HOLD_AT="5", TEST_LOG=str(tmp_path / "trainer.log"))
    run = jobwarden.launch(on_loopback_only(["sh", "-c", both, "sh", *guard]), env)
    log = Trainer(tmp_path)
    wait_for(lambda: log.logged("holding"), "the fifth step", PATIENCE_S)
    gpu.set(95)
    run.await_message("other ranks")
    gpu.await_reads(300)
    gpu.set(60)
    assert run.wait(PATIENCE_S) == 0
    assert [entry["step"] for entry in log.logged("start")] == [0, 0]
    assert final_weights(log) == uninterrupted_weights(jobwarden, gpu, ranks=2)
