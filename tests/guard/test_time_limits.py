"""A job saves ahead of its end. test_framework_outliving.py has that with a real Slurm."""

import sys
import time

import pytest
from cluster_site import write_files
from harness import (
    TESTS,
    TRAINER,
    TRAINER_LINE,
    await_frozen,
    await_gone,
    one_line_error,
    replace_file,
    wait_for,
)
from mortal import MORTAL, ending_of
from stored_data import succeed

IN_SLURM = {"SLURM_JOB_ID": "7"}
TIMED_OUT = (124, "timeout", "time_limit")


class FakeSlurm:
    def __init__(self, jobwarden):
        self.folder = jobwarden.folder
        self.ends_in(3600)
        jobwarden.install("sacct", "cat accounted")
        self.says("JobState=RUNNING Reason=None")
        jobwarden.install("squeue", 'echo "$SLURM_TIME_FORMAT $*" >> squeue.log; cat ends')
        jobwarden.install("scontrol", 'case $1 in show) cat shown;; *) echo "$*" >> done;; esac')

    def ends_in(self, seconds):
        self.end = int(time.time() + seconds)
        replace_file(self.folder / "ends", f"{self.end}\n")

    def says(self, fields):
        replace_file(self.folder / "shown", f"JobId=7 JobName=x\n   {fields}\n   Restarts=0\n")

    def lines(self, name):
        return (
            (self.folder / name).read_text().splitlines() if (self.folder / name).exists() else []
        )


@pytest.fixture
def slurm(jobwarden):
    return FakeSlurm(jobwarden)


@pytest.mark.parametrize("command", [TRAINER, MORTAL])
def test_a_job_saves_and_ends_ahead_of_its_own_limit(jobwarden, command):
    run = jobwarden.start("--time-limit-seconds", 60, "--save-before-seconds", 59, command=command)
    assert ending_of(run) == TIMED_OUT
    assert run.report["job"]["last_checkpoint"]["work_after_s"] < 1
    assert "Cause it reached its time limit" in " ".join(run.stderr.split())
    assert jobwarden.json("report", "last") == run.report


def test_a_job_that_cannot_save_gets_all_of_its_time(jobwarden):
    run = jobwarden.start("--time-limit-seconds", 2, command=["sleep", "60"])
    assert ending_of(run) == TIMED_OUT
    assert run.report["job"]["duration_s"] > 1.5
    assert run.report["job"]["last_checkpoint"] is None


def test_a_job_that_finishes_in_time_is_left_alone(jobwarden):
    run = jobwarden.start("--time-limit-seconds", 600, command=["true"])
    assert ending_of(run) == (0, "completed", None)


def test_a_frozen_job_is_woken_to_save_before_its_end(jobwarden, gpu, trainer):
    limit = ("--time-limit-seconds", 63, "--save-before-seconds", 60)
    run = jobwarden.start(*limit, "--on-hot", "freeze")
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_frozen(pid)
    assert ending_of(run) == TIMED_OUT
    assert len(trainer.logged("signal")) == 1


def test_saving_before_the_start_is_refused(jobwarden):
    limit = ("--time-limit-seconds", 5, "--save-before-seconds", 5)
    one_line_error(jobwarden.call("run", *limit, "--", "true"), "must be less")


def test_a_helper_saves_before_a_changed_limit_unbidden_and_goes_on(jobwarden, slurm, trainer):
    run = jobwarden.start(command=MORTAL, env={**IN_SLURM, "SLURM_JOB_END_TIME": "1"})
    pid = trainer.await_start()["pid"]
    wait_for(lambda: slurm.lines("squeue.log"), "the first question")
    slurm.ends_in(66)
    assert trainer.await_event("saved")["at"] == pytest.approx(slurm.end - 60, abs=2.5)
    run.await_message("before its time limit")
    slurm.says("JobState=COMPLETING Reason=TimeLimit")
    run.process.terminate()
    assert ending_of(run) == (143, "timeout", "time_limit")
    assert [save["pid"] for save in trainer.logged("saved")] == [pid, pid]
    assert set(slurm.lines("squeue.log")) == {"%s -h -j 7 -o %e"}
    assert slurm.lines("done") == []


def test_any_other_job_costs_the_scheduler_nothing(jobwarden, gpu, slurm, trainer):
    slurm.ends_in(1)
    run = jobwarden.start(env=IN_SLURM)
    trainer.await_start()
    gpu.await_reads(20)
    trainer.finish()
    assert run.wait() == 0
    assert (trainer.logged("signal"), slurm.lines("squeue.log")) == ([], [])


def test_the_variable_serves_when_squeue_does_not(jobwarden, slurm):
    jobwarden.install("squeue", "echo no controller; exit 1")
    env = {**IN_SLURM, "SLURM_JOB_END_TIME": str(int(time.time()) + 32)}
    run = jobwarden.start("--requeue", "--save-before-seconds", 30, env=env)
    assert ending_of(run) == TIMED_OUT


def test_pbs_gives_its_end_too(jobwarden, trainer):
    began = time.strftime("%a %b %e %H:%M:%S %Y", time.gmtime(time.time() - 3600))
    lines = f"Job Id: 9.head\n    Resource_List.walltime = 01:00:33\n    stime = {began}"
    jobwarden.install("qstat", f"echo '{lines}'")
    start = time.time()
    jobwarden.start("--save-before-seconds", 30, command=MORTAL, env={"PBS_JOBID": "9.head"})
    assert trainer.await_event("saved")["at"] == pytest.approx(start + 3, abs=1.5)


def test_only_this_task_of_an_array_is_requeued(jobwarden, slurm):
    slurm.ends_in(32)
    env = {**IN_SLURM, "SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "3"}
    run = jobwarden.start("--requeue", "--save-before-seconds", 30, command=MORTAL, env=env)
    assert ending_of(run) == TIMED_OUT
    assert slurm.lines("done") == ["requeue 7_3"]


@pytest.mark.parametrize(
    ("said", "ending", "requeued"),
    [
        ("JobState=RUNNING PreemptTime=1798700000", ("interrupted", "preempted"), True),
        ("JobState=COMPLETING PreemptTime=50 EndTime=50", ("interrupted", "preempted"), True),
        ("JobState=COMPLETING PreemptTime=50 EndTime=55", ("cancelled", "signal"), False),
        ("JobState=COMPLETING Reason=TimeLimit", ("timeout", "time_limit"), True),
        ("JobState=COMPLETING Reason=None PreemptTime=None", ("cancelled", "signal"), False),
    ],
)
def test_slurm_says_what_a_term_means(jobwarden, slurm, trainer, said, ending, requeued):
    run = jobwarden.start("--requeue", env=IN_SLURM)
    trainer.await_start()
    slurm.says(said)
    run.process.terminate()
    assert ending_of(run) == (143, *ending)
    assert slurm.lines("done") == ["requeue 7"] * requeued


def test_a_cancelled_job_that_got_no_signal_is_not_requeued(jobwarden, slurm, trainer):
    run = jobwarden.start("--requeue", env=IN_SLURM)
    trainer.await_start()
    slurm.says("JobState=COMPLETING Reason=None")
    slurm.ends_in(0)
    assert ending_of(run) == (143, "cancelled", "signal")
    assert slurm.lines("done") == []


@pytest.mark.parametrize("command", [["sleep", "60"], [*MORTAL, "--forgets-to-resume"]])
def test_an_attempt_without_progress_is_the_last(jobwarden, slurm, command):
    slurm.ends_in(32)
    slurm.says("JobState=COMPLETING Reason=TimeLimit")
    env = {**IN_SLURM, "SLURM_RESTART_COUNT": "1", "JOBWARDEN_RESUME_ARGS": " "}
    run = jobwarden.start("--requeue", "--save-before-seconds", 30, command=command, env=env)
    if command[0] == "sleep":
        wait_for(lambda: slurm.lines("squeue.log"), "the start")
        run.process.terminate()
    assert ending_of(run)[1:] == TIMED_OUT[1:]
    assert "saved no new work" in run.stderr
    assert slurm.lines("done") == []


def test_a_report_adds_up_the_attempts(jobwarden, slurm, any_store):
    for count in ({}, {"SLURM_RESTART_COUNT": "1"}):
        limit = ("--time-limit-seconds", 60, "--save-before-seconds", 59.5)
        assert jobwarden.start(*limit, command=MORTAL, env={**IN_SLURM, **count}).wait() == 124
    report = jobwarden.json("report", 7)
    durations = [run.report["job"]["duration_s"] for run in jobwarden.runs]
    assert report["attempts"]["count"] == 2
    assert report["attempts"]["duration_s"] == pytest.approx(sum(durations))
    assert report["attempts"]["node_hours"] == pytest.approx(sum(durations) / 3600)
    assert "2 attempts" in succeed(jobwarden, "report", 7).stdout


@pytest.mark.parametrize("command", [TRAINER, MORTAL])
def test_a_job_saves_every_so_often_and_goes_on(jobwarden, trainer, command):
    run = jobwarden.start("--checkpoint-every-seconds", 0.1, command=command)
    trainer.await_event("signal" if command is TRAINER else "saved", 4)
    trainer.finish()
    assert ending_of(run) == (0, "completed", None)
    assert len(trainer.logged("start")) == 1
    assert run.report["guard"]["total_pause_events"] == 0


def test_a_trainer_that_exits_after_its_save_has_not_finished(jobwarden, trainer):
    command = [*TRAINER, "--on-signal", "acknowledge-exit"]
    jobwarden.start("--checkpoint-every-seconds", 0.5, command=command)
    await_gone(trainer.await_start()["pid"])
    assert trainer.await_start(3)["argv"][-2:] == ["--resume-from-checkpoint", "auto"]


def test_a_job_that_finishes_while_it_is_asked_to_save_does_end(jobwarden, tmp_path):
    evaluates = "import signal, time; signal.signal(10, lambda *_: 0); time.sleep(1)"
    script = f"{evaluates}; open('checkpoints/last.pt', 'w').write('weights'); print('done')"
    options = ("--checkpoint-every-seconds", 0.5, "--max-restarts", 0)
    run = jobwarden.start(*options, command=[sys.executable, "-c", script])
    assert ending_of(run) == (0, "completed", None)
    assert run.stdout == "done\n" * 2


def requeued(jobwarden, slurm, command, count=1, **more):
    slurm.ends_in(32)
    env = {**IN_SLURM, "SLURM_RESTART_COUNT": str(count), **more}
    return jobwarden.start("--requeue", "--save-before-seconds", 30, command=command, env=env)


@pytest.mark.parametrize("loads", [False, True])
def test_a_script_that_drops_the_arguments_must_load_by_itself(jobwarden, slurm, tmp_path, loads):
    write_files(tmp_path, {"checkpoints/last.pt": "weights"})
    line = f"{TRAINER_LINE} --save-as last.pt {'--read checkpoints/last.pt' * loads}; echo done"
    assert ending_of(requeued(jobwarden, slurm, ["sh", "-c", line])) == TIMED_OUT
    assert slurm.lines("done") == ["requeue 7"] * loads


def test_an_earlier_stages_progress_is_the_attempts(jobwarden, slurm, trainer):
    first = jobwarden.start("--requeue", command=MORTAL, env=IN_SLURM)
    trainer.await_start()
    wait_for(lambda: slurm.lines("squeue.log"), "a step")
    trainer.finish()
    assert first.wait() == 0
    second = jobwarden.start("--requeue", command=["sleep", "60"], env=IN_SLURM)
    second.await_message("guarding")
    slurm.says("JobState=COMPLETING Reason=TimeLimit")
    second.process.terminate()
    assert (second.wait(), slurm.lines("done")) == (143, ["requeue 7"])


def test_a_sweeps_task_resumes_only_its_own_work(jobwarden, slurm, trainer):
    def first_step(task, count):
        starts = len(trainer.logged("start"))
        step = {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": str(task)}
        assert requeued(jobwarden, slurm, MORTAL, count, **step).wait() == 124
        return trainer.logged("start")[starts]["step"]

    assert first_step(task=0, count=0) == 0
    saved = trainer.logged("saved")[-1]["step"]
    assert (first_step(task=1, count=1), first_step(task=0, count=1)) == (0, saved)


@pytest.mark.parametrize("option", [[], ["--passes-none"]])
def test_a_requeued_script_need_not_know_the_arguments(jobwarden, slurm, option):
    command = [sys.executable, TESTS / "trainers/sweeping_trainer.py", "--raises", *option]
    run = jobwarden.start(command=command, env={**IN_SLURM, "SLURM_RESTART_COUNT": "1"})
    assert ending_of(run) == (0, "completed", None)
