"""`srun jobwarden run`, with the variables that srun gives each task."""

import contextlib
import sqlite3
import sys

import pytest
from harness import TRAINER, strict_json, wait_for
from sampling import OFTEN

SPIN = "import time\nwhile time.process_time() < 0.5: pass"


def task(jobwarden, rank, *options, tasks=4, per_node=2, command=TRAINER, **more):
    variables = {
        "SLURM_JOB_ID": 7,
        "SLURM_STEP_ID": 0,
        "SLURM_PROCID": rank,
        "SLURM_LOCALID": rank % per_node,
        "SLURM_GTIDS": ",".join(str(rank - rank % per_node + n) for n in range(per_node)),
        "SLURM_STEP_NUM_TASKS": tasks,
        "SLURMD_NODENAME": f"n{rank // per_node + 1}",
        **more,
    }
    env = {name: str(value) for name, value in variables.items()}
    return jobwarden.start(*OFTEN, *options, command=command, env=env)


def step_files(jobwarden, pattern):
    return sorted(jobwarden.store.parent.glob(f"jobs.db.raw/*.step/{pattern}"))


def await_step_samples(jobwarden, pattern="0@n1.spool"):
    (spool,) = wait_for(lambda: step_files(jobwarden, pattern), "the spool")
    goal = spool.stat().st_size + 4000
    wait_for(lambda: spool.stat().st_size >= goal, "samples")


def the_report(runs):
    (path,) = (run.json_path for run in runs if run.json_path.exists())
    return strict_json(path.read_text())


def test_four_tasks_give_one_report_and_sample_each_node_once(jobwarden, trainer):
    runs = [task(jobwarden, rank) for rank in range(4)]
    trainer.await_start(4)
    await_step_samples(jobwarden, "2@n2.spool")
    assert jobwarden.json("report", 7)["job"]["state"] == "running"
    trainer.finish()
    assert [run.wait() for run in runs] == [0] * 4

    report = the_report(runs)
    assert (report["job"]["id"], report["job"]["nodes"]) == ("7", ["n1", "n2"])
    assert (report["job"]["state"], report["job"]["exit_code"]) == ("completed", 0)
    for metric in ("mem_free", "job_memory", "gpu_temperature"):
        assert report["metrics"][metric]["series"] == 2
    assert jobwarden.json("report", 7)["job"] == report["job"]
    assert len(jobwarden.json("jobs")) == 1
    read_the_node = [b"mem_free" in path.read_bytes() for path in step_files(jobwarden, "*.spool")]
    assert read_the_node == [True, False, True, False]


def test_the_node_is_sampled_until_its_last_task_ends(jobwarden, trainer):
    lead = task(jobwarden, 0, tasks=2, command=["true"])
    await_step_samples(jobwarden)
    peer = task(jobwarden, 1, tasks=2)
    trainer.await_start()
    await_step_samples(jobwarden, "1@n1.spool")
    await_step_samples(jobwarden)
    assert lead.process.poll() is None
    trainer.finish(3)
    assert (lead.wait(), peer.wait()) == (0, 3)
    job = the_report([lead, peer])["job"]
    assert (job["state"], job["exit_code"]) == ("failed", 3)


def test_a_failing_first_task_exits_at_once_so_that_srun_sees_it(jobwarden, trainer):
    peer = task(jobwarden, 1, tasks=2)
    trainer.await_start()
    assert task(jobwarden, 0, tasks=2, command=["false"]).wait() == 1
    peer.process.terminate()
    peer.wait()
    assert (peer.report["job"]["state"], peer.report["job"]["exit_code"]) == ("failed", 1)


def test_a_node_without_its_first_task_is_named(jobwarden):
    peer = task(jobwarden, 1, tasks=2, command=["true"])
    assert peer.wait() == 0
    assert any("node's first, on n1" in warning for warning in peer.report["warnings"])


def test_steps_at_the_same_time_are_both_kept(jobwarden, trainer):
    runs = [jobwarden.start(env={"SLURM_JOB_ID": "7", "SLURM_STEP_ID": step}) for step in "01"]
    trainer.await_start(2)
    trainer.finish()
    assert [run.wait() for run in runs] == [0, 0]
    assert sorted(job["job"]["id"] for job in jobwarden.json("jobs")) in (
        ["7", "7.0"],
        ["7", "7.1"],
    )
    assert len(jobwarden.json("report", 7)["other_runs"]) == 1


def test_tasks_started_from_an_interactive_shell_give_one_record(jobwarden):
    runs = [task(jobwarden, rank, tasks=2, command=["true"], SLURM_PTY_PORT=1) for rank in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert [job["job"]["id"] for job in jobwarden.json("jobs")] == ["7"]
    assert the_report(runs)["job"]["id"] == "7"


def test_the_components_of_a_heterogeneous_step_give_one_report(jobwarden):
    runs = [
        task(jobwarden, rank, tasks=2, per_node=1, command=["true"], SLURM_STEP_LAUNCHER_PORT=port)
        for rank, port in enumerate((35609, 42137))
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert the_report(runs)["job"]["nodes"] == ["n1", "n2"]


def test_a_reused_job_id_on_other_nodes_is_another_job(jobwarden):
    for node in ("n1", "n2"):
        runs = [
            task(jobwarden, rank, tasks=2, command=["true"], SLURMD_NODENAME=node)
            for rank in range(2)
        ]
        assert [run.wait() for run in runs] == [0, 0]
    assert [job["job"]["nodes"] for job in jobwarden.json("jobs")] == [["n2"], ["n1"]]


def test_a_cancellation_that_reaches_the_job_first_is_one(jobwarden):
    script = 'p=$(cut -d" " -f4 /proc/$PPID/stat); (sleep 0.02; kill "$p") & kill $$'
    run = jobwarden.start(command=["sh", "-c", script])
    assert run.wait() == 143
    assert run.report["job"]["state"] == "cancelled"


def test_cpu_time_is_that_of_all_tasks(jobwarden):
    spin = [sys.executable, "-S", "-c", SPIN]
    slowly = ("--sample-interval-seconds", 0.2)
    runs = [task(jobwarden, rank, *slowly, tasks=3, per_node=3, command=spin) for rank in range(3)]
    assert [run.wait() for run in runs] == [0] * 3
    report = the_report(runs)
    with contextlib.closing(sqlite3.connect(jobwarden.store)) as store:
        (seconds,) = store.execute("SELECT (end_ns - start_ns) / 1e9 FROM job").fetchone()
    cpu_seconds = report["metrics"]["job_cpu_cores"]["mean"] * seconds
    assert cpu_seconds == pytest.approx(1.5, abs=0.15)


def test_a_pause_of_two_tasks_counts_once(jobwarden, trainer, gpu):
    runs = [task(jobwarden, rank, "--on-hot", "freeze", tasks=2, per_node=1) for rank in range(2)]
    trainer.await_start(2)
    gpu.set(95)
    wait_for(
        lambda: all(b"pause" in path.read_bytes() for path in step_files(jobwarden, "*.journal"))
    )
    gpu.set(60)
    trainer.finish()
    assert [run.wait() for run in runs] == [0, 0]
    guard = the_report(runs)["guard"]
    assert guard["total_pause_events"] == 1
    events = sorted((event["kind"], event["node"]) for event in guard["events"])
    assert events == [("pause", "n1"), ("pause", "n2"), ("resume", "n1"), ("resume", "n2")]


@pytest.mark.parametrize("killed", [1, 2])
def test_killed_tasks_make_one_interrupted_job(jobwarden, trainer, killed):
    runs = [task(jobwarden, rank, tasks=2, per_node=1) for rank in range(2)]
    await_step_samples(jobwarden)
    await_step_samples(jobwarden, "1@n2.spool")
    for run in runs[:killed]:
        run.process.kill()
        run.wait()
    trainer.finish()
    runs[1].wait()
    report = jobwarden.json("report", 7)
    assert (report["job"]["state"], report["job"]["nodes"]) == ("interrupted", ["n1", "n2"])
    assert report["metrics"]["mem_free"]["series"] == 2
    assert any("were killed" in warning for warning in report["warnings"])
    assert len(jobwarden.json("jobs")) == 1
    assert step_files(jobwarden, "*.journal") == []


def test_tasks_that_ran_no_jobwarden_are_missed_aloud(jobwarden):
    alone = task(jobwarden, 0, per_node=1, command=["true"])
    assert alone.wait() == 0
    assert any("only 1 of srun's 4 tasks" in warning for warning in alone.report["warnings"])


def test_each_tasks_second_run_is_a_second_job_and_old_steps_expire(jobwarden):
    for options in ((), (), ("--keep-raw-mb", 0)):
        runs = [task(jobwarden, rank, *options, tasks=2, command=["true"]) for rank in range(2)]
        assert [run.wait() for run in runs] == [0, 0]
        assert the_report(runs)["job"]["nodes"] == ["n1"]
    assert len(jobwarden.json("jobs")) == 3
    assert len(step_files(jobwarden, "*.spool")) == 2


def test_a_run_around_srun_says_that_it_measured_one_node(jobwarden):
    run = jobwarden.start(command=["true"], env={"SLURM_JOB_ID": "7", "SLURM_JOB_NUM_NODES": "3"})
    assert run.wait() == 0
    assert any("one node of the job's 3" in warning for warning in run.report["warnings"])


def test_the_command_is_stored_only_on_request(jobwarden):
    command = ["true", "--token", "it's secret"]
    assert jobwarden.start(command=command).wait() == 0
    kept = (path for path in jobwarden.store.parent.rglob("*") if path.is_file())
    assert not any(b"secret" in path.read_bytes() for path in kept)
    assert jobwarden.start("--store-command", command=command).wait() == 0
    assert jobwarden.json("report", "last")["job"]["command"] == "true --token 'it'\\''s secret'"
