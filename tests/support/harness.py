"""Runs the shipped program against a stand-in for NVML, in a folder of the test's own."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("JOBWARDEN_TEST_PROGRAM", TESTS.parent / "build/jobwarden"))
FAKES = Path(os.environ.get("JOBWARDEN_TEST_FAKES", TESTS.parent / "build/tests"))
SHARED_DATA = TESTS.parent.parent / "shared/data"
FAKE_SYSTEM = {"LD_PRELOAD": str(FAKES / "libfake_system.so")}
TRAINER = [sys.executable, "-S", str(TESTS / "fakes/trainer.py")]
TRAINER_LINE = shlex.join(TRAINER)
PATIENCE_S = 30


def shared_data(name):
    path = SHARED_DATA / name
    if not path.exists():
        pytest.skip(f"the public data set {name} is not beside the checkout")
    return path


def require(is_there, what):
    if not is_there:
        assert not os.environ.get("JOBWARDEN_REQUIRE_CLUSTER"), f"these tests need {what}"
        pytest.skip(f"needs {what}")


def wait_for(condition, what="the condition", timeout=PATIENCE_S):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for {what}"
        time.sleep(0.005)
    return value


def replace_file(path, text):
    draft = path.with_name(path.name + ".draft")
    draft.write_text(text)
    draft.replace(path)


def process_state(pid):
    """R, S, T and so on; None once it has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state in "ZX" else state


def children_of(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
    return found


def strict_json(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))


class FakeGpus:
    """What the stand-in for NVML reports. tests/fakes/nvml.cpp reads the keys."""

    def __init__(self, folder):
        self.path = folder / "nvml.state"
        self.state = {}
        self.add()

    def add(self, temp=60, **fields):
        index = self.state.get("count", 0)
        self.state["count"] = index + 1
        identity = {"uuid": f"GPU-{index}{index}{index}{index}-test", "name": "Test GPU"}
        self.set(temp, index=index, **{**identity, **fields})

    def set(self, temp=None, index=0, **fields):
        """Changes one card. A list is played one value for each reading."""
        if temp is not None:
            fields["temp"] = temp
        self.driver(**{f"{index}.{name}": value for name, value in fields.items()})

    def driver(self, **fields):
        """Changes the library: init (a status), count, hang, crash."""
        for name, value in fields.items():
            self.state[name] = " ".join(map(str, value)) if isinstance(value, list) else value
        replace_file(self.path, "".join(f"{name}={value}\n" for name, value in self.state.items()))

    def limits(self, index=0):
        """The power limits that a card was set to, in watts."""
        log = self.path.with_name(f"{self.path.name}.{index}.limits")
        return [int(line) / 1000 for line in log.read_text().split()] if log.exists() else []

    def reads(self):
        log = self.path.with_name(self.path.name + ".reads")
        return log.read_text().count("\n") if log.exists() else 0

    def await_reads(self, count=5):
        """Lets the guard see the present state several times."""
        goal = self.reads() + count * self.state["count"]
        wait_for(lambda: self.reads() >= goal, "temperature readings")


class Run:
    """A running `jobwarden run`."""

    def __init__(self, argv, folder, env, name, **popen):
        self.json_path = folder / f"{name}.json"
        self._stdout = folder / f"{name}.out"
        self._stderr = folder / f"{name}.err"
        with open(self._stdout, "w") as stdout, open(self._stderr, "w") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            self.process = subprocess.Popen(
                argv, cwd=folder, env=env, start_new_session=True, **{**streams, **popen}
            )

    @property
    def stdout(self):
        return self._stdout.read_text()

    @property
    def stderr(self):
        return self._stderr.read_text()

    @property
    def report(self):
        return strict_json(self.json_path.read_text())

    @property
    def events(self):
        return [event["kind"] for event in self.report["guard"]["events"]]

    def wait(self, timeout=PATIENCE_S):
        return self.process.wait(timeout)

    def await_message(self, text, count=1, timeout=PATIENCE_S):
        wait_for(lambda: self.stderr.count(text) >= count, f"'{text}' on standard error", timeout)

    def helper(self, role):
        """The process id of its keeper or probe."""

        def find():
            for pid in children_of(self.process.pid):
                with contextlib.suppress(OSError):
                    if Path(f"/proc/{pid}/comm").read_text() == f"jw-{role}\n":
                        return process_state(pid) and pid
            return None

        return wait_for(find, f"the {role}")


class Jobwarden:
    """The program, with a home, a store and a PATH that nothing else shares."""

    def __init__(self, folder, gpus):
        self.folder = folder
        self.store = folder / "state/jobwarden/jobs.db"
        self.runs = []
        foreign = ("JOBWARDEN_", "SLURM_", "PBS_", "CUDA_", "ROCR_", "HIP_", "XDG_", "OMP_PROC")
        self.env = {name: text for name, text in os.environ.items() if not name.startswith(foreign)}
        self.env.update(
            TEST_HOME=str(folder),
            TZ="UTC",
            XDG_STATE_HOME=str(folder / "state"),
            JOBWARDEN_SPOOL_DIR=str(folder / "spool"),
            XDG_CONFIG_HOME=str(folder / "config"),
            PATH=f"{folder / 'bin'}:{os.environ['PATH']}",
            LD_LIBRARY_PATH=str(FAKES / "nvml"),
            FAKE_NVML_STATE=str(gpus.path),
        )
        # Hides a real one, if the machine has it.
        self.install("nvidia-smi", "echo 'No devices were found'; exit 6")

    def install(self, name, script):
        """Puts a shell script on the PATH."""
        path = self.folder / "bin" / name
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name(name + ".draft")
        draft.write_text(f"#!/bin/sh\n{script}\n")
        draft.chmod(0o755)
        draft.replace(path)

    def launch(self, argv, env=None, **popen):
        """Starts any command as a Run, to be cleaned up with the others."""
        name = f"run{len(self.runs)}"
        environment = {**self.env, "JOBWARDEN_JSON": f"{name}.json", **(env or {})}
        self.runs.append(Run([str(word) for word in argv], self.folder, environment, name, **popen))
        return self.runs[-1]

    def start(self, *options, command=TRAINER, env=None, **popen):
        """Starts `jobwarden run`, with quick polls unless the options say otherwise."""
        argv = [PROGRAM, "run", "--poll-interval-seconds", "0.02", *options, "--", *command]
        return self.launch(argv, env, **popen)

    def call(self, *arguments, env=None, **run):
        """Runs any command of the program to its end."""
        return subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            timeout=PATIENCE_S * 2,
            start_new_session=True,
            **run,
        )

    def json(self, *arguments, **run):
        done = self.call(*arguments, "--json", "-", **run)
        assert done.returncode == 0, done.stderr
        return strict_json(done.stdout)

    def stop_all(self):
        for run in self.runs:
            if run.process.poll() is None:
                run.process.send_signal(signal.SIGCONT)
                run.process.terminate()
                try:
                    run.wait(2)
                except subprocess.TimeoutExpired:
                    run.process.kill()  # Its keeper ends the job.
                    run.wait()
            print(run.stderr, file=sys.stderr)


class Trainer:
    """The test's view of tests/fakes/trainer.py."""

    def __init__(self, folder):
        self.folder = folder

    def logged(self, event):
        log = self.folder / "trainer.log"
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def await_event(self, event, count=1):
        """The entry that makes up the count."""
        return wait_for(lambda: self.logged(event)[count - 1 :], f"'{event}' number {count}")[0]

    def await_start(self, count=1):
        return self.await_event("start", count)

    def finish(self, exit_code=0):
        replace_file(self.folder / "finish", str(exit_code))


def await_gone(pid):
    wait_for(lambda: process_state(pid) is None, f"the end of process {pid}")


def await_frozen(pid):
    wait_for(lambda: process_state(pid) == "T", f"process {pid} to be stopped")


def await_running(pid):
    wait_for(lambda: process_state(pid) in ("R", "S"), f"process {pid} to run")


def assert_guarded_to_its_own_exit(run, gpu, trainer):
    start = trainer.await_start()
    gpu.set(95)
    await_gone(start["pid"])
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish(5)
    assert run.wait() == 5


def one_line_error(done, *words):
    """Asserts a failure that is reported in one line with these words."""
    assert done.returncode != 0
    assert done.stdout == ""
    assert len(done.stderr.splitlines()) == 1, done.stderr
    for word in words:
        assert word in done.stderr
