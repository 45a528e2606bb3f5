"""What earlier versions stored, from tests/formats."""

import os
import shutil
from pathlib import Path

import pytest
from harness import PROGRAM, TESTS, strict_json

FORMATS = TESTS / "formats"
# The fixtures grow older, and nothing in them may expire.
WORKER = (
    *("worker", "--once", "--settle-seconds", 0),
    *("--keep-raw-days", 36500, "--max-job-hours", 876000),
)


def each_version(pattern):
    """Gives a test each such `fixture` in turn."""
    found = sorted(FORMATS.glob(pattern))
    assert found, pattern
    return pytest.mark.parametrize("fixture", found, ids=lambda path: path.name)


def expected_of(fixture):
    """What the version that stored it showed."""
    return strict_json(fixture.with_suffix(".json").read_text())


def assert_holds(found, expected, tolerance=0, where="the result"):
    """Equality, but `found` may have gained keys."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in found, f"{where} has lost {key}"
            assert_holds(found[key], value, tolerance, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for at, value in enumerate(expected):
            assert_holds(found[at], value, tolerance, f"{where}[{at}]")
    elif tolerance and where.endswith(".mean"):
        # Format 1's means counted readings, whose jitter now gives them slightly unequal weights.
        assert found == pytest.approx(expected, rel=0.01), where
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=tolerance, abs=tolerance), where
    else:
        assert found == expected, where


def assert_same_figures(report, expected):
    """For a report that was computed anew, whose wording and rules may have changed."""
    figures = {part: expected[part] for part in ("job", "metrics", "energy", "guard", "usage")}
    assert_holds(report, figures, 1e-9)


def succeed(jobwarden, *arguments):
    done = jobwarden.call(*arguments)
    assert done.returncode == 0, done.stderr
    return done


def leave_killed_runs(jobwarden, fixture):
    """Puts them beside the store, silent for so long that they count as dead on any host."""
    folder = shutil.copytree(fixture, f"{jobwarden.store}.raw")
    for journal in Path(folder).rglob("*.journal"):
        os.utime(journal, (0, 0))
    return Path(folder)


def run_agent_once(jobwarden, *options):
    """It ships its spool as it stops. Returns its messages."""
    where = ("--node", "another", "--sysroot", jobwarden.folder)
    agent = jobwarden.launch([PROGRAM, "agent", *where, *options])
    agent.await_message("sampling")
    agent.process.terminate()
    assert agent.wait() == 0
    return agent.stderr
