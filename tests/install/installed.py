"""Tries an installed jobwarden as a user would: away from the checkout, with a bare environment."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from harness import PROGRAM, TESTS, strict_json

SOURCE = TESTS.parent
BUILD = PROGRAM.parent
# Beside `build`, where the compiler cache sees the same paths each time.
CONDA_BUILD = SOURCE / "build-conda"
QUICKLY = "CMAKE_CXX_FLAGS_RELEASE=-O0"
VERSION = re.search(r"jobwarden VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())[1]
# Several spells, in case a loaded machine sleeps through the first.
HEAT = "0:60,0.7:92,1.2:60,4:92,5:60,12:92,14:60"
JOB = """
if [ "$*" = "--resume-from-checkpoint auto" ]; then exec cat saved; fi
trap 'echo resumed >saved; touch "$JOBWARDEN_SENTINEL"' USR1
while :; do sleep 0.05; done
"""
SUPERVISE = """
import jobwarden.checkpoint
from jobwarden.gpu_temp_guard import GPUTempSupervisor
print(GPUTempSupervisor(enabled=True, device="cuda", child_argv=["-c", "exit(7)"]).run())
"""


def require(is_there, what):
    if not is_there:
        assert not os.environ.get("JOBWARDEN_REQUIRE_INSTALL"), f"this test needs {what}"
        pytest.skip(f"needs {what}")


def environment_in(variable):
    require(variable in os.environ, f"a conda environment's folder in {variable}")
    return Path(os.environ[variable])


def output_of(*argv, **options):
    done = subprocess.run(
        list(map(str, argv)), stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_user(home, *argv, **variables):
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", **variables}
    return output_of(*argv, cwd=home, env=env, timeout=120)


def try_main_job(home, *jobwarden):
    """A guarded run through a pause, and then its report."""
    assert as_user(home, *jobwarden, "--version") == f"jobwarden {VERSION}\n"
    (home / "job.sh").write_text(JOB)
    guard = ("--simulate-temperature", HEAT, "--on-hot", "restart", "--poll-interval-seconds", 0.05)
    assert as_user(home, *jobwarden, "run", *guard, "--", "sh", "job.sh") == "resumed\n"
    report = strict_json(as_user(home, *jobwarden, "report", "last", "--json", "-"))
    assert report["job"]["state"] == "completed"
    assert [event["kind"] for event in report["guard"]["events"]][:2] == ["pause", "resume"]
    assert report["metrics"]["mem_free"]["median_avg"] > 0
    assert "uPlot=" in as_user(home, *jobwarden, "report", "last", "--html", "-")


def try_python_package(home, python, site):
    try_main_job(home, "env", f"PYTHONPATH={site}", site / "bin/jobwarden")
    assert as_user(home, python, "-c", SUPERVISE, PYTHONPATH=str(site)) == "7\n"


def pip(python, command, *arguments, **options):
    """Builds with the tools that are there."""
    offline = ("--quiet", "--no-index", "--no-build-isolation", "--no-cache-dir", "--no-deps")
    output_of(*python, "-m", "pip", command, *offline, *arguments, **options)
