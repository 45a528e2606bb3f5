"""--on-hot auto kills a job only on proof that the relaunch loses nothing."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import (
    TRAINER,
    TRAINER_LINE,
    await_frozen,
    await_gone,
    await_running,
    children_of,
    process_state,
)

RESUME = ["--resume-from-checkpoint", "auto"]
INSTEAD = "; freezing the job instead"


def assert_frozen_through_a_pause(run, gpu, trainer, why):
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    run.await_message(INSTEAD)
    await_frozen(pid)
    gpu.set(60)
    await_running(pid)
    trainer.finish()
    assert (run.wait(), run.events) == (0, ["pause", "resume"])
    assert {start["env"]["JOBWARDEN_ATTEMPT"] for start in trainer.logged("start")} == {"0"}
    (line,) = (line for line in run.stderr.splitlines() if INSTEAD in line)
    assert why in line


def relaunch(gpu, trainer, count=1):
    pid = trainer.await_start(count)["pid"]
    gpu.set(95)
    await_gone(pid)
    gpu.set(60)
    return trainer.await_start(count + 1)


def in_python(code):
    return [sys.executable, "-c", f"import os, subprocess, sys; {code}", *TRAINER]


@pytest.mark.parametrize("answer", ["acknowledge", "acknowledge-and-exit"])
@pytest.mark.parametrize(
    "script",
    ["{}; true", "exec {}", 'echo "$@"; {}; true', 'true "$@"; {}', 'f() {{ {} "$@"; }}; f'],
)
def test_a_shell_that_drops_its_arguments(jobwarden, gpu, trainer, script, answer):
    script = script.format(f"{TRAINER_LINE} --on-signal {answer}")
    run = jobwarden.start(command=["bash", "-c", script])
    assert_frozen_through_a_pause(run, gpu, trainer, "may not pass the resume arguments on")


@pytest.mark.parametrize(
    "command",
    [
        in_python("subprocess.run(sys.argv[1:4])"),
        in_python(f"os.execv(sys.executable, {[*TRAINER, '--forks=0']})"),
        ["make"],
        ["timeout", "100", "make"],
        ["wrapper"],
    ],
    ids=["subprocess", "execv", "make", "timeout make", "on the PATH"],
)
def test_a_program_that_drops_its_arguments(jobwarden, gpu, trainer, command):
    (jobwarden.folder / "Makefile").write_text(f"all:\n\t{TRAINER_LINE}\n")
    jobwarden.install("wrapper", f"exec {TRAINER_LINE}")
    run = jobwarden.start(command=command)
    assert_frozen_through_a_pause(run, gpu, trainer, "may not pass the resume arguments on")


@pytest.mark.parametrize(
    "command",
    [
        ["env", "A=1", "nice", *TRAINER],
        ["timeout", "100", *TRAINER],
        ["sh", "-c", f'exec {TRAINER_LINE} "$@"'],
        ["bash", "-c", f'set -o pipefail; {TRAINER_LINE} "$@" 2>&1 | cat'],
        ["bash", "-c", '"$@" & wait', "bash", *TRAINER],
        ["outer"],
        ["nice", "bin/outer"],
    ],
    ids=["exec", "launcher", "exec in a shell", "pipeline", "background", "nested", "nice nested"],
)
def test_the_resume_reaches_the_trainer(jobwarden, gpu, trainer, command):
    jobwarden.install("inner", f'# It\'s last.\nexec {TRAINER_LINE} \\\n  "$@"')
    jobwarden.install("outer", 'main() {\n  inner "$@"\n}\nmain "$@"\nexit')
    run = jobwarden.start(command=command)
    assert relaunch(gpu, trainer)["argv"] == RESUME
    trainer.finish()
    assert (run.wait(), run.report["warnings"]) == (0, [])


def test_a_sweep_in_a_shell_would_give_each_trial_the_firsts_weights(jobwarden, gpu, trainer):
    run = jobwarden.start(command=["sh", "-c", f'for n in 1 2; do {TRAINER_LINE} "$@"; done'])
    assert_frozen_through_a_pause(run, gpu, trainer, "loop")


def test_a_trainer_with_a_schedulers_custom_is_not_asked(jobwarden, gpu, tmp_path):
    (tmp_path / "custom.py").write_text(
        "import signal, sys\n"
        "def save_and_exit(*_): sys.exit(0)\n"
        "signal.signal(signal.SIGUSR1, save_and_exit)\n"
        "print('training', file=sys.stderr); signal.pause()"
    )
    run = jobwarden.start(command=[sys.executable, "custom.py"])
    run.await_message("training")
    gpu.set(95)
    run.await_message(f"may exit on SIGUSR1{INSTEAD}")


@pytest.mark.parametrize(
    ("option", "line"), [("--load", "does not seem to know the resume"), (RESUME[0], "launch 1")]
)
def test_a_trainer_is_relaunched_only_if_its_parser_knows_the_option(
    jobwarden, gpu, tmp_path, option, line
):
    (tmp_path / "own.py").write_text(
        "import argparse, os, pathlib, signal, sys\n"
        f"it = argparse.ArgumentParser(); it.add_argument('{option}'); it.parse_args()\n"
        "pathlib.Path('config.json').write_text('its own')\n"
        "sentinel = pathlib.Path(os.environ['JOBWARDEN_SENTINEL'])\n"
        "signal.signal(signal.SIGUSR1, lambda *_: sentinel.touch())\n"
        "print('launch', os.environ['JOBWARDEN_ATTEMPT'], file=sys.stderr)\n"
        "while True: signal.pause()"
    )
    run = jobwarden.start(command=[sys.executable, "own.py"])
    run.await_message("launch 0")
    gpu.set(95)
    run.await_message("pausing the job")
    gpu.set(60)
    run.await_message(line)


def test_two_trainers_side_by_side_cannot_acknowledge_for_each_other(jobwarden, gpu, trainer):
    script = f'{TRAINER_LINE} --forks=0 "$@" & {TRAINER_LINE} --save-after never "$@"; wait'
    run = jobwarden.start(command=["sh", "-c", script])
    trainer.await_start(2)
    assert_frozen_through_a_pause(run, gpu, trainer, "several trainers")


def test_a_file_on_standard_input_is_rewound(jobwarden, gpu, trainer, tmp_path):
    (tmp_path / "input").write_text("not the job's\nlr=0.1\n")
    with open(tmp_path / "input", "rb", buffering=0) as file:
        file.readline()
        jobwarden.start(command=[*TRAINER, "--read", "-"], stdin=file)
    assert trainer.await_start()["input"] == relaunch(gpu, trainer)["input"] == "lr=0.1\n"


@pytest.mark.parametrize("name", ["-", "/dev/fd/{}", "named"])
def test_a_job_that_has_read_a_pipe(jobwarden, gpu, trainer, tmp_path, name):
    reading, writing = os.pipe()
    os.mkfifo(tmp_path / "named")
    given = {"stdin": reading} if name == "-" else {"pass_fds": [reading]}
    run = jobwarden.start(command=[*TRAINER, "--read", name.format(reading)], **given)
    os.close(reading)
    with open(writing, "w") as pipe:
        pipe.write("lr=0.1")
    if name == "named":
        (tmp_path / name).write_text("lr=0.1")
    assert trainer.await_start()["input"] == "lr=0.1"
    assert_frozen_through_a_pause(run, gpu, trainer, "again")


def test_a_pipe_that_the_job_does_not_read_is_no_obstacle(jobwarden, gpu, trainer):
    run = jobwarden.start(stdin=subprocess.PIPE)
    with run.process.stdin as pipe:
        pipe.write(b"unread")
        pipe.flush()
        assert relaunch(gpu, trainer)["argv"] == RESUME


@pytest.fixture
def project(tmp_path):
    shutil.copy(TRAINER[-1], tmp_path / "train.py")
    (tmp_path / "job.yaml").write_text("lr: 0.1\n")
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/small.yaml").touch()
    (tmp_path / "main.py").write_text('dict(config_path="conf", file="job.yaml")\nimport train')
    python = shlex.quote(sys.executable)
    (tmp_path / "job.sh").write_text(f'name=train\n{python} $name.py --config job.yaml "$@"\nexit')
    return tmp_path


def edit(file):
    with open(file, "a") as opened:
        opened.write("\n# Edited.\n")


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ([sys.executable, "train.py"], "train.py"),
        ([sys.executable, "-m", "train"], "train.py"),
        ([sys.executable, "train.py", "--config=job.yaml"], "job.yaml"),
        (["sh", "job.sh"], "job.sh"),
        (["sh", "job.sh"], "job.yaml"),
        (["sh", "job.sh"], "train.py"),
        (["sh", "-c", f'name=job; {TRAINER_LINE} --config $name.yaml "$@"'], "job.yaml"),
        ([sys.executable, "main.py"], "train.py"),
        ([sys.executable, "main.py"], "job.yaml"),
        ([sys.executable, "main.py"], "conf/model/small.yaml"),
    ],
)
def test_a_file_is_edited_during_the_run(jobwarden, gpu, trainer, project, command, file):
    run = jobwarden.start(command=command)
    trainer.await_start()
    edit(project / file)
    assert_frozen_through_a_pause(run, gpu, trainer, f"{os.path.basename(file)} changed")


def test_a_file_is_edited_during_the_save(jobwarden, gpu, trainer, project):
    run = jobwarden.start(command=[sys.executable, "train.py", "--save-after", "saved"])
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    trainer.await_event("signal")
    edit(project / "train.py")
    (project / "saved").touch()
    run.await_message(f"train.py changed since the launch{INSTEAD}")
    await_frozen(pid)
    gpu.set(60)
    await_running(pid)


def test_an_edit_after_the_kill_is_named_in_the_report(jobwarden, gpu, trainer, project):
    run = jobwarden.start(command=[sys.executable, "train.py"])
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_gone(pid)
    edit(project / "train.py")
    gpu.set(60)
    relaunch(gpu, trainer, 2)
    trainer.finish()
    assert run.wait() == 0
    (warning,) = run.report["warnings"]
    assert warning.startswith("train.py changed")


def test_what_the_job_writes_is_no_edit(jobwarden, gpu, trainer, tmp_path):
    (tmp_path / "checkpoints").mkdir()
    for name in ("checkpoints/last.pt", "log", "copy", "history"):
        (tmp_path / name).write_text("yesterday's")
    script = f'echo started >> log; touch new; {TRAINER_LINE} "$@" 3>>history | tee -a copy'
    words = [
        "--history",
        "history",
        "--save-as=last.pt",
        "--load",
        "checkpoints/last.pt",
        "--out",
        "new",
    ]
    jobwarden.start(command=["sh", "-c", script, "sh", *words])
    trainer.await_start()
    for name in ("copy", "history"):
        edit(tmp_path / name)
    relaunch(gpu, trainer)
    assert relaunch(gpu, trainer, 2)["argv"] == [*words, *RESUME]


@pytest.mark.parametrize(
    ("env", "wrapper"),
    [
        ({"SLURM_STEP_NUM_TASKS": "2", "SLURM_STEP_NUM_NODES": "1"}, []),
        ({"PBS_NODEFILE": "nodes"}, []),
        ({"OMPI_COMM_WORLD_SIZE": "2", "OMPI_COMM_WORLD_LOCAL_SIZE": "2"}, []),
        ({}, ["env", "WORLD_SIZE=2", "LOCAL_WORLD_SIZE=1"]),
    ],
    ids=["srun", "PBS", "mpirun above", "torchrun below"],
)
def test_one_rank_of_several(jobwarden, gpu, trainer, tmp_path, env, wrapper):
    (tmp_path / "nodes").write_text("n1\nn1\nn2\nn2\n")
    run = jobwarden.start(command=[*wrapper, *TRAINER], env=env)
    assert_frozen_through_a_pause(run, gpu, trainer, "other ranks")
    assert trainer.logged("signal") == [], "its handler might wait for the other ranks"


def test_the_launcher_of_frozen_ranks_goes_on_and_their_peers_timeout_is_announced(
    jobwarden, gpu, trainer
):
    launcher = jobwarden.folder / "torchrun"
    launcher.write_text("import subprocess, sys\nsubprocess.run(sys.argv[2:])")
    run = jobwarden.start(
        command=[sys.executable, launcher, "--nnodes=2", *TRAINER],
        env={"TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC": "1"},
    )
    start = trainer.await_start()
    assert children_of(run.helper("keeper")) == [start["parent"]]
    gpu.set(95)
    run.await_message("may time out after 1.0 s")
    assert (process_state(start["parent"]), process_state(start["pid"])) == ("S", "T")
