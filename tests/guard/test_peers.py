"""The guards of one training's tasks act as one. Each task has a card, and ranks that only talk."""

import os
import signal
import sys

import pytest
from harness import TESTS, await_frozen, await_gone, await_running, process_state
from steering import await_doing, steer

TOGETHER = "apart 2 f00d"


@pytest.fixture
def step(jobwarden, gpu, trainer):
    gpu.add()

    def start(*options, says=(TOGETHER, TOGETHER)):
        for rank, words in enumerate(says):
            env = {"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 2}
            env.update(SLURM_PROCID=rank, SLURM_LOCALID=0, SLURMD_NODENAME=f"n{rank}")
            command = [sys.executable, "-S", TESTS / "fakes/rank.py", words]
            env = {name: str(value) for name, value in env.items()}
            jobwarden.start("--gpus", rank, *options, command=command, env=env)
        pids = await_launch(trainer, 1)
        gpu.await_reads()
        return pids

    for program in ("squeue", "scontrol"):
        jobwarden.install(program, "exit 1")
    return start


def await_launch(trainer, number):
    return [trainer.await_event(f"start{rank}", number)["pid"] for rank in (0, 1)]


def the_job(jobwarden):
    codes = [run.wait(60) for run in jobwarden.runs]
    return codes, jobwarden.json("report", 7)["job"]


def test_all_ranks_stop_and_come_back_together(jobwarden, gpu, trainer, step):
    pids = step()
    for launch, hot in ((2, [0]), (3, [1]), (4, [0, 1])):
        for card in hot:
            gpu.set(95, index=card)
        for pid in pids:
            await_gone(pid)
        gpu.set(60, index=1 - hot[0])
        gpu.await_reads(20)
        assert len(trainer.logged(f"start{1 - hot[0]}")) == launch - 1
        gpu.set(60, index=hot[0])
        pids = await_launch(trainer, launch)
        gpu.await_reads()
    trainer.finish()
    assert the_job(jobwarden)[0] == [0, 0]


def test_the_owner_steers_all_ranks_and_is_told_once(jobwarden, trainer, step, tmp_path):
    pids = step("--max-restarts", 0, "--notify", 'echo "$JOBWARDEN_EVENT" >>told')
    steer(jobwarden, "save", 7)
    assert None not in map(process_state, pids)
    steer(jobwarden, "pause", 7)
    assert set(map(process_state, pids)) == {None}
    [job] = await_doing(jobwarden, "paused")
    assert [(task["node"], task["frozen"]) for task in job["tasks"]] == [
        ("n0", False),
        ("n1", False),
    ]
    steer(jobwarden, "resume", 7)
    await_launch(trainer, 2)
    steer(jobwarden, "stop", 7)
    codes, job = the_job(jobwarden)
    assert (codes, job["state"]) == ([143, 143], "cancelled")
    assert (tmp_path / "told").read_text() == "end\n"


def test_a_pause_freezes_all_ranks_if_one_cannot_resume(jobwarden, step):
    pids = step(says=(TOGETHER, f"{TOGETHER};inexact it shuffles"))
    assert "memory" in steer(jobwarden, "pause", 7)
    for pid in pids:
        await_frozen(pid)
    steer(jobwarden, "resume", 7)
    for pid in pids:
        await_running(pid)


def test_one_rank_that_cannot_resume_keeps_all_alive(jobwarden, gpu, step):
    hot, other = step(says=(TOGETHER, f"{TOGETHER};inexact it shuffles"))
    gpu.set(95)
    jobwarden.runs[0].await_message("cannot be relaunched; freezing")
    await_frozen(hot)
    await_running(other)
    gpu.set(60)
    await_running(hot)


def test_a_peer_that_does_not_answer_leaves_the_hot_task_frozen(jobwarden, gpu, step):
    hot, other = step()
    jobwarden.runs[1].process.send_signal(signal.SIGSTOP)
    gpu.set(95)
    jobwarden.runs[0].await_message("does not answer; freezing")
    gpu.set(60)
    await_running(hot)
    jobwarden.runs[1].process.send_signal(signal.SIGCONT)
    gpu.await_reads(30)
    assert None not in (process_state(hot), process_state(other))


def test_a_peer_that_dies_during_a_pause_leaves_nobody_waiting(jobwarden, gpu, step):
    pids = step()
    gpu.set(95)
    for pid in pids:
        await_gone(pid)
    jobwarden.runs[0].process.kill()
    assert jobwarden.runs[1].wait(60) == 1
    assert jobwarden.json("report", 7)["job"]["cause"]["kind"] == "node_failure"


def test_a_sweeps_tasks_stay_apart(jobwarden, gpu, step):
    hot, other = step(says=("working", "working"))
    gpu.set(95)
    jobwarden.runs[0].await_message("freezing the job instead")
    await_frozen(hot)
    gpu.await_reads(20)
    assert process_state(other) in ("R", "S")


def test_one_ranks_crash_restarts_all_and_the_last_ends_all(jobwarden, trainer, step):
    os.kill(step("--retries", 1)[1], signal.SIGSEGV)
    os.kill(await_launch(trainer, 2)[0], signal.SIGSEGV)
    codes, job = the_job(jobwarden)
    assert codes == [139, 139]
    assert (job["retries"], job["cause"]["text"]) == (1, "it was ended by SIGSEGV")


def test_a_critical_card_ends_all(jobwarden, gpu, step):
    step("--critical-threshold-c", 94, "--retries", 3)
    gpu.set(95, index=1)
    codes, job = the_job(jobwarden)
    assert (codes, job["state"], job["retries"]) == ([2, 2], "thermal_abort", 0)
