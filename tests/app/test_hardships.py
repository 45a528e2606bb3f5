"""A full disk, a read-only home, a locked store and a crowd leave the job guarded.

tests/app/test_accounting.py has the same for standard error.
"""

import contextlib
import fcntl
import sqlite3
import subprocess

import pytest
from harness import (
    PROGRAM,
    TESTS,
    TRAINER,
    assert_guarded_to_its_own_exit,
    await_frozen,
    await_running,
    require,
    strict_json,
    wait_for,
)
from made_up_jobs import query


class SmallHome:
    """A tmpfs of 1 MB, in a mount namespace that lasts as long as its holder's standard input."""

    def __init__(self, jobwarden):
        self.jobwarden = jobwarden
        self.path = jobwarden.folder / "home"
        self.path.mkdir()
        script = 'mount -t tmpfs -o size=1m home "$0" && echo mounted && exec cat'
        self.holder = subprocess.Popen(
            ["unshare", "--map-root-user", "--mount", "sh", "-c", script, self.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        require(self.holder.stdout.readline(), "a mount namespace")
        self.enter = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount"]
        self.enter += ["--preserve-credentials", "env", f"--chdir={self.path}"]
        del jobwarden.env["XDG_STATE_HOME"], jobwarden.env["XDG_CONFIG_HOME"]
        jobwarden.env["HOME"] = str(self.path)

    def close(self):
        self.holder.communicate()

    def shell(self, script):
        argv = [*self.enter, "sh", "-c", script, PROGRAM]
        done = subprocess.run(argv, env=self.jobwarden.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fill(self):
        self.shell("! cat /dev/zero >filler")

    def make_read_only(self):
        self.shell('mount -o remount,bind,ro "$HOME"')

    def jobs(self):
        return strict_json(self.shell('"$0" jobs --json -'))

    def start(self, *options):
        """The job works in the home. Its JSON, and by default its checkpoints, go elsewhere."""
        json = self.jobwarden.folder / f"run{len(self.jobwarden.runs)}.json"
        quickly = ("--poll-interval-seconds", 0.02, "--sample-interval-seconds", 0.02)
        run = [PROGRAM, "run", *quickly, "--json", json, *options, "--", *TRAINER]
        elsewhere = {"JOBWARDEN_CHECKPOINT_DIR": str(self.jobwarden.folder / "checkpoints")}
        return self.jobwarden.launch([*self.enter, *run], elsewhere)


@pytest.fixture
def home(jobwarden):
    with contextlib.closing(SmallHome(jobwarden)) as small:
        yield small


def assert_reported(run):
    assert run.events == ["pause", "resume"]
    assert run.report["metrics"]["gpu_temperature"]["coverage"] > 0.5
    assert not any("damaged" in warning for warning in run.report["warnings"])
    assert "was not stored" in run.stderr


@pytest.mark.parametrize("earlier_jobs", [0, 1])
def test_a_disk_that_is_full_from_the_start(home, gpu, trainer, earlier_jobs):
    if earlier_jobs:
        home.shell('"$0" run -- true')
    before = home.jobs()
    home.fill()
    run = home.start()
    assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert_reported(run)
    assert len(before) == earlier_jobs
    assert home.jobs() == before


def test_a_disk_that_fills_up_and_later_has_room(home, gpu, trainer):
    gpu.set(power_mw=250_000)
    run = home.start()
    wait_for(lambda: any(report["metrics"] for report in home.jobs()), "samples")
    home.fill()
    run.await_message("kept in memory only")
    assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert_reported(run)
    home.shell("rm filler")
    assert run.report["energy"]["gpu_j"] > 0
    assert home.jobs() == [run.report]
    assert home.shell("find . -name '*.journal' -o -name '*.figures'") == ""


def test_a_read_only_home(home, gpu, trainer):
    home.shell('"$0" run -- true')
    before = home.jobs()
    home.make_read_only()
    run = home.start()
    assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert_reported(run)
    assert home.jobs() == before != []


@pytest.mark.parametrize("hardship", [SmallHome.fill, SmallHome.make_read_only])
def test_a_store_that_cannot_be_upgraded_is_still_read(home, hardship):
    fixture, folder = TESTS / "formats/store-1.db", ".local/state/jobwarden"
    home.shell(f"mkdir -p {folder} && cp {fixture} {folder}/jobs.db")
    hardship(home)
    assert {report["job"]["id"] for report in home.jobs()} == {"4710", "4711"}
    home.shell(f"cmp {fixture} {folder}/jobs.db")


@pytest.mark.parametrize("hardship", [SmallHome.fill, SmallHome.make_read_only])
@pytest.mark.parametrize("folder", [".", "new"])
def test_a_job_that_has_nowhere_to_save_is_frozen(home, gpu, trainer, hardship, folder):
    hardship(home)
    run = home.start("--checkpoint-dir", folder)
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_frozen(pid)
    gpu.set(60)
    await_running(pid)
    trainer.finish(5)
    assert run.wait() == 5
    assert_reported(run)
    assert (len(trainer.logged("start")), trainer.logged("signal")) == (1, [])


def test_a_locked_store_gets_the_job_later(jobwarden, gpu, trainer):
    jobwarden.call("run", "--", "true")
    with contextlib.closing(sqlite3.connect(jobwarden.store)) as other:
        other.execute("BEGIN EXCLUSIVE")
        run = jobwarden.start()
        assert_guarded_to_its_own_exit(run, gpu, trainer)
    assert "locked" in run.stderr
    assert run.events == ["pause", "resume"]
    assert jobwarden.json("report", "last") == run.report
    assert query(jobwarden.store, "SELECT count(*) FROM job") == [(2,)]


def test_fifty_runs_start_and_end_together_on_a_new_store(jobwarden, any_store, tmp_path):
    def through(gate):
        return ["flock", "--shared", "--no-fork", tmp_path / gate]

    with open(tmp_path / "start", "w") as start, open(tmp_path / "end", "w") as end:
        for gate in (start, end):
            fcntl.flock(gate, fcntl.LOCK_EX)
        job = ["sh", "-c", 'echo working; exec "$@"', "sh", *through("end"), "true"]
        runs = [
            jobwarden.launch([*through("start"), PROGRAM, "run", "--", *job]) for _ in range(50)
        ]
        start.close()
        wait_for(lambda: all(run.stdout for run in runs), "every job")
    assert [run.wait() for run in runs] == [0] * 50
    stored = [(report["job"]["id"], report["job"]["state"]) for report in jobwarden.json("jobs")]
    assert sorted(stored) == sorted((run.report["job"]["id"], "completed") for run in runs)
    assert query(any_store, "SELECT count(*) FROM job") == [(50,)]
