"""What the tests of running jobs share."""

import sys

from harness import wait_for

QUICK_RULES = "[findings]\nmin_seconds = 1\nrestart_seconds = 0\n"
QUICK_SAMPLES = ("--sample-interval-seconds", "0.05")


def python(code):
    return [sys.executable, "-c", code]


def watched(jobwarden, *job):
    return jobwarden.json("watch", *job)


def await_doing(jobwarden, doing, count=1):
    """The jobs, once that many are doing this."""

    def look():
        jobs = [job for job in watched(jobwarden) if job["doing"] == doing]
        return len(jobs) >= count and jobs

    return wait_for(look, f"a job that is {doing}")


def steer(jobwarden, *arguments, code=0):
    """What the command says."""
    done = jobwarden.call(*arguments)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stderr if code else done.stdout


def configure(jobwarden, text):
    path = jobwarden.folder / "config/jobwarden/config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
