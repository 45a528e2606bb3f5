"""For tests of jobs that outlive something."""

import sys

from harness import TESTS, replace_file

MORTAL = [sys.executable, TESTS / "trainers/mortal_trainer.py"]


def befall(jobwarden, what, text="now"):
    """Has tests/trainers/mortal_trainer.py crash or hang."""
    replace_file(jobwarden.folder / what, text)


def ending_of(run):
    """The exit code, the state and the cause's kind."""
    code = run.wait()
    job = run.report["job"]
    return code, job["state"], job["cause"] and job["cause"]["kind"]
