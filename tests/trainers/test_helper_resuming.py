"""Which checkpoint a launch resumes from. Python and C++ must follow the same rules."""

import os
import re
import shutil

import pytest
from pausing import example_in, script_environment


class Launches:
    """Runs an example to its end, with the variables that a supervisor would have given it."""

    def __init__(self, jobwarden, language):
        self.jobwarden = jobwarden
        self.command = example_in(language)
        self.folder = jobwarden.folder / "checkpoints"

    def __call__(self, run, steps, resume=None, attempt=0, slurm_job="", requeues=0):
        """The step that it resumed at, or None if it failed."""
        env = script_environment(
            JOBWARDEN_CONTROL=f"test-{os.getpid()}-{run:0>12}",
            JOBWARDEN_ATTEMPT=str(attempt),
            SLURM_JOB_ID=slurm_job,
            SLURM_RESTART_COUNT=str(requeues),
        )
        options = ["--steps", steps, *(["--resume-from-checkpoint", resume] if resume else [])]
        launch = self.jobwarden.launch([*self.command, *options], env)
        failed = launch.wait() != 0
        self.stderr = launch.stderr
        resumed = re.search(r"resumed at step (\d+)", launch.stdout)
        return None if failed else int(resumed[1]) if resumed else 0

    def renamed(self, name):
        """The examples have no option to vary, but the program's name is an argument too."""
        return [*self.command[:-1], shutil.copy(self.command[-1], self.folder.parent / name)]

    def checkpoint(self, run, step):
        return self.folder / f"step-{step:08}-{run:0>12}"

    def kept(self, run):
        return sorted(int(path.name[5:13]) for path in self.folder.glob(f"step-*-{run:0>12}*"))


@pytest.fixture(params=["python", "c++"])
def launch(request, jobwarden):
    return Launches(jobwarden, request.param)


def test_nothing_is_loaded_unasked(launch):
    launch("old", 5)
    assert launch("new", 2) == 0
    assert launch.stderr == ""


def test_a_relaunch_takes_its_own_newest_and_prunes_only_its_own(launch):
    launch("old", 9)
    launch("new", 1)
    assert [launch("new", step, "auto", attempt=1) for step in (2, 3, 4)] == [1, 2, 3]
    assert launch.stderr == ""
    assert (launch.kept("old"), launch.kept("new")) == ([9], [3, 4])


def test_a_relaunch_with_nothing_saved_does_not_take_yesterdays(launch):
    launch("old", 5)
    assert launch("new", 2, "auto", attempt=1) == 0
    assert "starting from zero" in launch.stderr


def test_unfinished_checkpoints_are_skipped_and_only_own_ones_removed(launch):
    launch("new", 2)
    unfinished = [launch.folder / f".{launch.checkpoint(run, 7).name}.tmp" for run in ("new", "x")]
    for folder in unfinished:
        folder.mkdir()
    assert launch("new", 3, "auto", attempt=1) == 2
    assert [folder.exists() for folder in unfinished] == [False, True]


def test_first_launches_continue_a_chain_of_runs_and_say_so(launch):
    launch("a", 2)
    assert launch("b", 4, "auto") == 2
    assert str(launch.checkpoint("a", 2)) in launch.stderr
    assert launch("c", 6, "auto") == 4
    shutil.rmtree(launch.checkpoint("b", 4))
    assert launch("d", 8, "auto") == 6
    assert launch.kept("a") == [2]


def test_auto_refuses_to_guess_between_runs(launch):
    launch("a", 2)
    launch("b", 3)
    assert launch("c", 5, "auto") is None
    assert str(launch.checkpoint("a", 2)) in launch.stderr
    assert str(launch.checkpoint("b", 3)) in launch.stderr


def test_a_relaunch_before_the_first_save_goes_back_to_the_named_checkpoint(launch):
    launch("a", 2)
    launch("b", 3)
    assert launch("c", 2, launch.checkpoint("a", 2)) == 2
    assert launch.kept("c") == []
    assert launch("c", 5, "auto", attempt=1) == 2


def test_a_missing_checkpoint_is_an_error(launch):
    assert launch("a", 2, "nowhere") is None
    assert "nowhere" in launch.stderr


@pytest.mark.parametrize("attempt", [0, 1])
def test_a_requeued_job_takes_its_own_slurm_jobs_checkpoint(launch, attempt):
    launch("a", 2, slurm_job="71")
    launch("b", 3, slurm_job="72")
    assert launch("c", 5, "auto", attempt, slurm_job="71", requeues=1) == 2
    assert launch("d", 6, "auto", attempt, slurm_job="71", requeues=2) == 5
    assert launch("e", 1, "auto", attempt, slurm_job="73", requeues=1) == 0


def test_a_job_requeued_before_its_first_save_goes_back_to_the_named_checkpoint(launch):
    launch("a", 2)
    launch("b", 2, launch.checkpoint("a", 2), slurm_job="71")
    assert launch("c", 5, "auto", slurm_job="71", requeues=1) == 2


def test_a_relaunch_needs_no_argument(launch):
    launch("a", 4)
    assert launch("a", 6, attempt=1) == 4


def test_a_relaunch_goes_on_from_its_own_work_and_not_from_the_named_checkpoint(launch):
    launch("a", 2)
    launch("b", 4, launch.checkpoint("a", 2))
    assert launch("b", 6, launch.checkpoint("a", 2), attempt=1) == 4


def test_a_run_with_other_arguments_is_not_continued(launch):
    launch("monday", 5)
    launch.command = launch.renamed("other")
    assert launch("tuesday", 5, "auto") is None
    assert str(launch.checkpoint("monday", 5)) in launch.stderr


def test_a_run_that_crashed_before_its_first_save_is_retried_from_zero(launch):
    launch("monday", 5)
    launch("tuesday", 9)
    shutil.rmtree(launch.checkpoint("tuesday", 9))
    assert launch("retry", 9, "auto") == 0


def test_a_checkpoint_with_no_record_is_continued(launch):
    launch("old", 5)
    for record in launch.folder.glob(".run-*"):
        record.unlink()
    launch.command = launch.renamed("other")
    assert launch("new", 7, "auto") == 5
