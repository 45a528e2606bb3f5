"""Runs a script that uses script_support under the supervisor, and pauses it."""

import importlib.util
import json
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest
from harness import TESTS, wait_for

EXAMPLES = TESTS.parent / "examples"
# Absolute, as the scripts run in a folder of the test's own.
PACKAGE_PATH = Path(importlib.util.find_spec("jobwarden.checkpoint").origin).resolve().parents[2]
# Importing a framework can take a minute on a busy machine.
PATIENCE_S = 180


def script_environment(**more):
    path = os.pathsep.join(map(str, [PACKAGE_PATH, TESTS / "trainers"]))
    return {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1", **more}


def python(script, *arguments):
    return [sys.executable, script, *arguments]


def behind_bash(command):
    """A wrapper that stays around, and records each time that it gets past the trainer."""
    line = shlex.join(map(str, command))
    return ["bash", "-c", f'set -e; trap : EXIT; {line} "$@"; echo next >> after_training']


class Training:
    def __init__(self, jobwarden, gpu, command, *options, hold_at=(), env=None):
        self.gpu = gpu
        self._log = jobwarden.folder / f"training{len(jobwarden.runs)}.log"
        variables = {"TEST_LOG": str(self._log), "TEST_HOLD_AT": ",".join(map(str, hold_at))}
        self.run = jobwarden.start(
            *("--checkpoint-grace-seconds", PATIENCE_S, *options),
            command=command,
            env=script_environment(**{**variables, **(env or {})}),
        )
        self._pauses = 0

    def logged(self, event):
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        return [entry for entry in map(json.loads, lines) if entry["event"] == event]

    def steps(self, event):
        return [entry["step"] for entry in self.logged(event)]

    def await_true(self, condition, what):
        wait_for(lambda: condition() or self.run.process.poll() is not None, what, PATIENCE_S)
        assert condition(), f"the run ended before {what}"

    def await_event(self, event, count=1):
        self.await_true(lambda: len(self.logged(event)) >= count, f"'{event}' number {count}")
        return self.logged(event)[count - 1]

    def heat(self, ranks=1):
        """Makes the GPU hot once every rank holds."""
        self._pauses += 1
        self.await_event("holding", self._pauses * ranks)
        self.gpu.set(95)
        self._await_message("pausing the job")

    def pause(self, times=1, ranks=1):
        for _ in range(times):
            self.heat(ranks)
            self._await_message("checkpoint acknowledged")
            self.gpu.set(60)

    def pause_frozen(self, why, ranks=1):
        self.heat(ranks)
        self._await_message("; freezing the job instead")
        assert why in self.run.stderr
        self.gpu.set(60)

    def pause_and_kill_while_saving(self):
        self.heat()
        os.kill(self.await_event("stalled")["pid"], signal.SIGKILL)
        self._await_message("no checkpoint acknowledged")
        self.gpu.set(60)

    def finish(self):
        assert self.run.wait(PATIENCE_S) == 0
        assert self.run.report["guard"]["total_pause_events"] == self._pauses

    def _await_message(self, text):
        self.await_true(lambda: self.run.stderr.count(text) >= self._pauses, f"'{text}'")


def cpp_example():
    path = os.environ.get("JOBWARDEN_TEST_CPP_EXAMPLE")
    if not path:
        pytest.skip("JOBWARDEN_TEST_CPP_EXAMPLE does not name the compiled examples/train.cpp")
    return [path]


def example_in(language):
    """The two examples take the same options and print the same lines."""
    return cpp_example() if language == "c++" else python(EXAMPLES / "train_numbers.py")
