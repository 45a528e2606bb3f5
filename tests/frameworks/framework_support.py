"""What the framework tests share."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest
from harness import PROGRAM

SCRIPTS = Path(__file__).with_name("scripts")


def require(*modules):
    """Skips the calling test module without these, or fails it where they are promised."""
    missing = ", ".join(name for name in modules if importlib.util.find_spec(name) is None)
    if missing and os.environ.get("JOBWARDEN_REQUIRE_FRAMEWORKS") == "1":
        pytest.fail(f"not installed: {missing}", pytrace=False)
    if missing:
        pytest.skip(f"not installed: {missing}", allow_module_level=True)


def on_loopback_only(command):
    """PyTorch's rendezvous listens on every address, so it gets a network of its own."""
    script = 'ip link set lo up && GLOO_SOCKET_IFNAME=lo exec "$@"'
    return ["unshare", "-rn", "sh", "-c", script, "sh", *command]


def torchrun(script, *arguments):
    rendezvous = ["--master-addr", "127.0.0.1", "--master-port", "29500"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    return [*launcher, *rendezvous, script, *arguments]


def launches(training, steps):
    """Of the steps at which it starts and pauses, those with a launch.

    On a busy machine a relaunch can take so long that the guard freezes from then on.
    """
    before_freezing = training.run.stderr.partition("later pauses save and freeze")[0]
    return steps[: 1 + before_freezing.count("pausing the job")]


class Isolated:
    """Stands in for the `jobwarden` fixture, with supervisor and job in one private network.

    The control socket is abstract, so the job could not reach it from a network of its own.
    """

    def __init__(self, jobwarden):
        self._jobwarden = jobwarden
        self.folder = jobwarden.folder
        self.runs = jobwarden.runs

    def start(self, *options, command, env):
        argv = [PROGRAM, "run", "--poll-interval-seconds", "0.02", *options, "--", *command]
        return self._jobwarden.launch(on_loopback_only(argv), env)
