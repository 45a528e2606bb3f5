"""A PyTorch training on two nodes of a real Slurm outlives all that can befall it."""

import contextlib
import shlex
import sys

import pytest
from framework_support import SCRIPTS, require
from harness import FAKES, TESTS, FakeGpus, Trainer, await_gone, strict_json, wait_for
from slurm import Slurm

require("torch")

SCRIPT = SCRIPTS / "outliving_trainer.py"
A_TASK_A_GPU = f"{sys.executable} {SCRIPT}"
TORCHRUN_ON_EACH_NODE = (
    f"{sys.executable} -m torch.distributed.run --nnodes 2 --node-rank $SLURM_NODEID "
    f"--master-addr 127.0.0.1 --master-port 29500 {SCRIPT}"
)
PATIENCE_S = 120


@pytest.fixture(scope="module")
def slurm():
    with contextlib.closing(Slurm()) as started:
        yield started


class Training:
    """One batch job, in a folder of its own. Each node has a card."""

    def __init__(self, slurm, folder, command, options=""):
        folder.mkdir()
        self.slurm, self.folder, self.log = slurm, folder, Trainer(folder)
        self.gpus = FakeGpus(folder)
        self.gpus.add()
        self.env = {
            "PYTHONPATH": f"{TESTS.parent / 'python'}:{TESTS / 'trainers'}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "LD_LIBRARY_PATH": str(FAKES / "nvml"),
            "FAKE_NVML_STATE": str(self.gpus.path),
            "XDG_STATE_HOME": str(folder),
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": "29500",
            "GLOO_SOCKET_IFNAME": "lo",
        }
        task = f'exec "$JW" run --gpus $SLURM_NODEID {options} -- {command}'
        where = ("-N2", "--exclusive", "--time=30", "--chdir", folder, "--open-mode=append")
        script = f"srun --kill-on-bad-exit sh -c {shlex.quote(task)}"
        self.id = self.call("sbatch", "--parsable", *where, "--wrap", script).strip()

    def call(self, *command):
        return self.slurm.call(*command, env=self.env).stdout

    def until(self, condition, what):
        try:
            return wait_for(condition, what, PATIENCE_S)
        except AssertionError:
            print((self.folder / f"slurm-{self.id}.out").read_text(), self.call("squeue", "-l"))
            raise

    def await_launch(self, number):
        starts = (
            self.until(lambda at=rank: self.log.logged(f"start{at}")[number - 1 :], "a launch")[0]
            for rank in (0, 1)
        )
        first, second = starts
        assert first["step"] == second["step"]
        return first

    def change(self, *settings):
        self.call("scontrol", "update", f"JobId={self.id}", *settings)

    def let_start_again(self):
        state = ("squeue", "-h", "-j", self.id, "-o", "%T")
        self.until(lambda: self.call(*state).strip() == "PENDING", "the requeue")
        # Slurm would wait two minutes, and refuses a start within the second of the last end.
        self.change("TimeLimit=30", "StartTime=now+2")

    def finish(self):
        (self.folder / "hurry").touch()
        self.until(lambda: not self.call("squeue", "-h"), "the end")
        return [self.log.logged(f"end{rank}")[0]["weights"] for rank in (0, 1)]

    def report(self):
        return strict_json(self.call(self.slurm.program, "report", self.id, "--json", "-"))


@pytest.fixture(scope="module")
def undisturbed_weights(slurm, tmp_path_factory):
    return Training(slurm, tmp_path_factory.mktemp("plain") / "job", A_TASK_A_GPU).finish()


def heat_a_node(job, launch):
    pid = job.await_launch(launch)["pid"]
    job.gpus.set(95, index=1)
    await_gone(pid)
    job.gpus.set(60, index=1)
    assert job.await_launch(launch + 1)["step"] == job.log.logged("saved1")[-1]["step"]


def test_two_limits_a_preemption_a_crash_and_a_hot_node(slurm, undisturbed_weights, tmp_path):
    options = "--requeue --retries 1 --checkpoint-grace-seconds 25"
    job = Training(slurm, tmp_path / "job", A_TASK_A_GPU, options)
    for launch in (1, 2):
        job.await_launch(launch)
        job.change("TimeLimit=1")
        job.let_start_again()
    job.await_launch(3)
    job.call("sbatch", "--partition=urgent", "-N2", "--exclusive", "--wrap", "true")
    job.let_start_again()
    job.await_launch(4)
    (job.folder / "crash").touch()
    heat_a_node(job, 5)
    assert job.finish() == undisturbed_weights

    steps = [start["step"] for start in job.log.logged("start0")]
    assert steps[0] < steps[1] < steps[2] < steps[3] == steps[4] < steps[5]
    report = job.report()
    earlier = [(run["job"]["state"], run["job"]["cause"]["kind"]) for run in report["other_runs"]]
    assert earlier == [("interrupted", "preempted"), *[("timeout", "time_limit")] * 2]
    assert all(run["job"]["last_checkpoint"]["work_after_s"] < 30 for run in report["other_runs"])
    assert (report["job"]["state"], report["job"]["retries"]) == ("completed", 1)
    assert (report["attempts"]["count"], report["guard"]["total_pause_events"]) == (4, 1)


def test_the_owner_watches_saves_pauses_and_resumes(slurm, undisturbed_weights, tmp_path):
    job = Training(slurm, tmp_path / "job", A_TASK_A_GPU, "--name ddp")

    def watched():
        return strict_json(job.call(slurm.program, "watch", "ddp", "--json", "-"))[0]

    pid = job.await_launch(1)["pid"]
    job.until(lambda: watched()["step"], "a step")
    assert 0 < watched()["time_left_s"] < 30 * 60
    job.call(slurm.program, "save", job.id)
    assert len(job.log.logged("saved0")) == len(job.log.logged("saved1")) == 1
    job.call(slurm.program, "pause", job.id)
    await_gone(pid)
    assert [task["doing"] for task in watched()["tasks"]] == ["paused", "paused"]
    job.call(slurm.program, "resume", "last")
    assert job.await_launch(2)["step"] == job.log.logged("saved1")[-1]["step"]
    assert job.finish() == undisturbed_weights
    assert job.report()["progress"]["steps_done"] == 1500


def test_a_torchrun_on_each_node_restarts_as_one(slurm, tmp_path):
    job = Training(slurm, tmp_path / "job", TORCHRUN_ON_EACH_NODE)
    heat_a_node(job, 1)
    (job.folder / "crash").touch()
    job.until(lambda: not job.call("squeue", "-h"), "the end")
    cause = job.report()["job"]["cause"]
    assert cause == {"kind": "exception", "text": "it raised FloatingPointError: the loss is NaN"}
