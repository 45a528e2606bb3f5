"""The installed completions, in each real shell."""

import os
import pty
import select
import shutil
import subprocess

import pytest
from harness import wait_for
from installed import as_user, require

# What is typed before Tab, and the line after it.
CASES = {
    "rep": "report",
    "--gen": "--generate",
    "--generate z": "--generate zsh",
    "job rec": "job recompute",
    "job end --exit": "job end --exit-code",
    "job start --exit": "job start --exit",
    "run --cluster job --sim": "run --cluster job --simulate-temperature",
    "run --checkpoint-dir sam": "run --checkpoint-dir samples-folder/",
    "run --device sam": "run --device sam",
    "run --no-guard -- my-tr": "run --no-guard -- my-trainer",
    "run -- my-trainer --sim": "run -- my-trainer --sim",
    "report l": "report last",
    "report last --html samples.": "report last --html samples.csv",
    "report last --html=samples.": "report last --html=samples.csv",
    "aggregate samples.": "aggregate samples.csv",
}
SETUP = {
    "bash": "source /usr/share/bash-completion/bash_completion",
    "zsh": 'fpath=("$SHARE/zsh/site-functions" $fpath); autoload -U compinit; compinit -D -u',
}


@pytest.fixture
def variables(prefix, tmp_path):
    (tmp_path / "samples.csv").touch()
    (tmp_path / "samples-folder").mkdir()
    (tmp_path / "bin").mkdir()
    for name in ("jobwarden", "my-trainer"):
        (tmp_path / "bin" / name).write_text('#!/bin/sh\necho "$*" >>lines\n')
        (tmp_path / "bin" / name).chmod(0o755)
    share = str(prefix / "share")
    return {"PATH": f"{tmp_path}/bin:/usr/bin:/bin", "SHARE": share, "XDG_DATA_DIRS": share}


@pytest.mark.parametrize("argv", [["bash", "--norc"], ["zsh", "-f"]], ids=["bash", "zsh"])
def test_tab_on_a_terminal(tmp_path, variables, argv):
    require(shutil.which(argv[0]) and os.path.isdir("/usr/share/bash-completion"), "the shells")
    terminal, shell_side = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), shell_side)
    env = {"HOME": str(tmp_path), "TERM": "vt100", **variables}
    shell = subprocess.Popen(argv, cwd=tmp_path, env=env, start_new_session=True, **streams)
    lines = tmp_path / "lines"

    def has_run(count):
        while select.select([terminal], [], [], 0)[0]:
            os.read(terminal, 4096)
        return lines.exists() and lines.read_text().count("\n") == count

    try:
        os.write(terminal, f"{SETUP[argv[0]]}\n".encode())
        for count, typed in enumerate(CASES, 1):
            # The x keeps zsh from taking back a folder's slash.
            os.write(terminal, f"jobwarden {typed}\tx\n".encode())
            wait_for(lambda count=count: has_run(count), typed)
    finally:
        shell.kill()
        shell.wait()
        os.close(terminal)
        os.close(shell_side)
    assert [line[:-1].strip() for line in lines.read_text().splitlines()] == list(CASES.values())


def test_fish(tmp_path, variables):
    require(shutil.which("fish"), "fish")
    # Or it would start making completions of all man pages in the background.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    script = "".join(f"complete -C 'jobwarden {typed}'; echo @;" for typed in CASES)
    offers = as_user(tmp_path, "fish", "-c", script, **variables).split("@\n")[:-1]
    for (typed, line), offer in zip(CASES.items(), offers, strict=True):
        # It also offers what merely resembles the word.
        begun = typed.split()[-1]
        words = [entry.split("\t")[0] for entry in offer.splitlines() if entry.startswith(begun)]
        assert words == [line.split()[-1]] * (line != typed), typed
