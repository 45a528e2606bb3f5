"""The job under an interactive shell on a terminal of the test's own."""

import contextlib
import os
import pty
import shlex
import signal
import sys

import pytest
from harness import (
    PROGRAM,
    TRAINER_LINE,
    await_frozen,
    await_gone,
    await_running,
    process_state,
    wait_for,
)

RUN = f"{PROGRAM} run --poll-interval-seconds 0.02"


class Shell:
    def __init__(self, jobwarden):
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.chdir(jobwarden.folder)
            for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
                signal.signal(number, signal.SIG_DFL)
            env = {**jobwarden.env, "PS1": "code=$? ready> ", "TERM": "dumb", "HISTFILE": ""}
            os.execvpe("bash", ["bash", "--norc", "-i"], env)
        os.set_blocking(self.terminal, False)
        self.unread = ""
        self.expect("ready> ")

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def hang_up(self):
        """The shell passes it on to its jobs, and the kernel to the foreground."""
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.terminal)

    def expect(self, text):
        """What was shown before the text."""

        def shown():
            with contextlib.suppress(BlockingIOError):
                self.unread += os.read(self.terminal, 65536).decode(errors="replace")
            return text in self.unread

        wait_for(shown, f"'{text}' on the terminal")
        before, _, self.unread = self.unread.partition(text)
        return before


@pytest.fixture
def shell(jobwarden):
    shell = Shell(jobwarden)
    yield shell
    print(shell.unread)
    os.close(shell.terminal)
    os.waitpid(shell.pid, 0)


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_the_job_has_the_terminal_for_progress_bars_and_passwords(shell):
    code = "import os; print('is', os.isatty(2), open('/dev/tty').readline().upper())"
    shell.type(f"{RUN} -- {python(code)}\n")
    shell.expect("guarding")
    shell.type("typed\n")
    shell.expect("is True TYPED")
    shell.expect("code=0")


def test_a_debugger_prompt_survives_ctrl_c(shell, tmp_path):
    (tmp_path / "job.py").write_text("breakpoint()\nprint(6 * 7_000_000)\n")
    shell.type(f"{RUN} -- {sys.executable} job.py\n")
    shell.expect("(Pdb) ")
    shell.type("\x03")
    shell.expect("(Pdb) ")
    shell.type("continue\n")
    shell.expect("42000000")
    shell.expect("code=0")


@pytest.mark.parametrize("paused", [None, "freeze", "restart"])
def test_ctrl_c_cancels_with_a_report(shell, gpu, trainer, paused):
    shell.type(f"{RUN} --on-hot {paused or 'auto'} -- {TRAINER_LINE}\n")
    pid = trainer.await_start()["pid"]
    if paused:
        gpu.set(95)
        (await_frozen if paused == "freeze" else await_gone)(pid)
        wait_for(lambda: os.tcgetpgrp(shell.terminal) != pid)
    shell.type("\x03")
    assert "was cancelled" in shell.expect("code=130")
    assert process_state(pid) is None


@pytest.mark.parametrize("pipeline", ["", " | cat"])
def test_ctrl_z_stops_the_whole_job_and_fg_continues_it(shell, gpu, trainer, pipeline):
    shell.type(f"{RUN} -- setsid -w {TRAINER_LINE}{pipeline}\n")
    pid = trainer.await_start()["pid"]
    shell.type("\x1a")
    shell.expect("Stopped")
    await_frozen(pid)
    shell.type("fg\n")
    await_running(pid)
    gpu.set(95)
    await_gone(pid)
    gpu.set(60)
    trainer.await_start(2)
    trainer.finish()
    assert "1 pause" in shell.expect("code=0")


def test_a_background_job_that_reads_stops_until_fg(shell):
    shell.type(f"set -b; {RUN} -- {python('print(input().upper())')} &\n")
    shell.expect("Stopped")
    shell.type("fg\n")
    shell.expect("input()")
    shell.type("typed\n")
    shell.expect("TYPED")


def test_a_killed_job_does_not_leave_the_terminal_raw(shell, gpu):
    code = "import tty, time; tty.setraw(0); print('is', 'raw'); time.sleep(1000)"
    # In a script, because the interactive shell would restore the modes itself.
    run = f"{RUN} --critical-threshold-c 95 -- {python(code)}"
    script = f"stty -g > before; {run}; stty -g | cmp - before"
    shell.type(f"sh -c {shlex.quote(script)}\n")
    shell.expect("is raw")
    gpu.set(95)
    shell.expect("code=0")


def test_ctrl_c_during_a_save_cancels_and_is_no_pause(shell, gpu, trainer):
    script = shlex.quote(f'{TRAINER_LINE} --save-after never "$@"; echo next')
    shell.type(f"{RUN} -- bash -c {script}\n")
    trainer.await_start()
    gpu.set(95)
    trainer.await_event("signal")
    shell.type("\x03")
    assert "was cancelled" in shell.expect("code=130")


def test_a_job_that_has_read_the_terminal_is_frozen(shell, gpu, trainer):
    shell.type(f"{RUN} -- {TRAINER_LINE} --read -\n")
    shell.expect("guarding")
    shell.type("typed\n\x04")
    assert trainer.await_start()["input"] == "typed\n"
    gpu.set(95)
    shell.expect("cannot be given again; freezing")


def test_a_job_that_has_acknowledged_before_saves_when_the_terminal_is_closed(shell, gpu, trainer):
    shell.type(f"{RUN} -- {TRAINER_LINE}\n")
    pid = trainer.await_start()["pid"]
    gpu.set(95)
    await_gone(pid)
    gpu.set(60)
    pid = trainer.await_start(2)["pid"]
    shell.hang_up()
    await_gone(pid)
    assert trainer.logged("signal")[-1]["pid"] == pid
