"""The commands of docs/tutorial.md work as they stand, on a machine without a GPU."""

import re
import sys

from harness import PATIENCE_S, PROGRAM, TESTS, strict_json

TUTORIAL = (TESTS.parent / "docs/tutorial.md").read_text()
BUILD = "make build\n"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)


def without_numbers(line):
    return re.sub(r"\d+(\.\d+)?", "N", line)


def test_the_tutorial_does_what_it_says(jobwarden, gpu, tmp_path):
    # What the build leaves in a checkout.
    (tmp_path / "build").mkdir()
    (tmp_path / "build/jobwarden").symlink_to(PROGRAM.resolve())
    (tmp_path / "python").symlink_to(TESTS.parent / "python")
    jobwarden.install("python3", f'exec {sys.executable} -B "$@"')
    gpu.driver(init=9)

    first, *commands = blocks("sh")
    assert first == BUILD
    # The harness sets this variable, and a reader has not.
    script = "".join(["unset JOBWARDEN_JSON\n", "exec 2>&1\n", *commands])
    shell = jobwarden.launch(["bash", "-euc", script])
    assert shell.wait(PATIENCE_S * 4) == 0, shell.stdout

    # The runs print what the tutorial shows, in that order. A report's rows depend on the machine.
    runs = [block for block in blocks("text") if block.startswith("jobwarden:")]
    assert len(runs) == 2
    printed = map(without_numbers, shell.stdout.splitlines())
    for line in "".join(runs).splitlines():
        # A slow start puts the pause before the first line of progress.
        if not line.startswith("step 20"):
            assert without_numbers(line) in printed, (line, shell.stdout)
    last_line = runs[0].splitlines()[-1]
    assert shell.stdout.splitlines().count(last_line) == 4
    assert "exit 124" in shell.stdout
    assert "retry 1 of 3" in shell.stdout

    folder = tmp_path / "build/tutorial"
    report = strict_json((folder / "job.json").read_text())
    assert (report["job"]["id"], report["job"]["state"]) == ("restarted", "completed")
    assert report["guard"]["simulated"]
    assert report["guard"]["total_pause_events"] == 1
    assert "restarted" in (folder / "job.html").read_text()
