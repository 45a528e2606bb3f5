"""The Checkpointer in this process, with no supervisor."""

import os
import signal
import subprocess
import sys
import threading

import pytest
from jobwarden.checkpoint import Checkpointer, _supervisor
from pausing import script_environment


@pytest.fixture(autouse=True)
def _alone_in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _supervisor._trainings_here.clear()
    for name in list(os.environ):
        if name.startswith(("JOBWARDEN_", "SLURM_")) or name in ("RANK", "WORLD_SIZE"):
            monkeypatch.delenv(name)


def write(folder):
    (folder / "state").write_text("state")


def names(tmp_path):
    return sorted(path.name[:13] for path in (tmp_path / "checkpoints").glob("*step-*"))


def test_saves_periodically_and_at_the_end_and_keeps_the_newest(tmp_path):
    with Checkpointer(write, every_steps=3, keep=3) as checkpoints:
        assert [step for step in range(1, 11) if checkpoints.step_done(step)] == [3, 6, 9]
    assert names(tmp_path) == ["step-00000006", "step-00000009", "step-00000010"]


def test_a_checkpoint_is_synced_while_it_is_still_hidden(monkeypatch, tmp_path):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda fd: synced.append(os.readlink(f"/proc/self/fd/{fd}")))
    with Checkpointer(write) as checkpoints:
        checkpoints.resolve()
        synced.clear()
        hidden = f"{tmp_path}/checkpoints/.{checkpoints.save(1).name}.tmp"
        assert synced == [f"{hidden}/state", hidden, f"{tmp_path}/checkpoints"]


def test_a_step_that_is_saved_again_resumes_from_the_later_save(tmp_path):
    with Checkpointer(write, keep=1) as checkpoints:
        last = [checkpoints.save(4) for _ in range(12)][-1]
        assert checkpoints.resolve("auto") == last
    assert names(tmp_path) == ["step-00000004"]


def test_a_failed_save_leaves_the_previous_one_and_acknowledges_nothing(monkeypatch, tmp_path):
    sentinel = tmp_path / "checkpoints/.done"
    monkeypatch.setenv("JOBWARDEN_SENTINEL", str(sentinel))

    def fill_the_disk(folder):
        write(folder)
        if "00000002" in folder.name:
            raise OSError("no space left")

    with Checkpointer(fill_the_disk, keep=1) as checkpoints:
        checkpoints.save(1)
        signal.raise_signal(signal.SIGUSR1)
        assert checkpoints.step_done(2) is None
        with pytest.raises(OSError, match="no space"):
            checkpoints.save(2)
        assert names(tmp_path) == ["step-00000001"]
        assert not sentinel.exists()
        signal.raise_signal(signal.SIGUSR1)
        assert checkpoints.step_done(3)
        assert sentinel.read_text() == "inexact the script does not call resolve()\n"


def test_a_save_that_writes_nothing_is_no_checkpoint(tmp_path):
    with Checkpointer(print) as checkpoints, pytest.raises(ValueError, match="wrote nothing"):
        checkpoints.save(1)
    assert names(tmp_path) == []


def test_an_exception_saves_nothing(tmp_path):
    def train():
        with Checkpointer(write) as checkpoints:
            checkpoints.step_done(1)
            raise ArithmeticError

    with pytest.raises(ArithmeticError):
        train()
    assert names(tmp_path) == []
    assert signal.getsignal(signal.SIGUSR1) == signal.SIG_DFL


def test_the_named_signal_is_caught_chained_and_given_back(monkeypatch):
    monkeypatch.setenv("JOBWARDEN_CHILD_SIGNAL", str(int(signal.SIGUSR2)))
    calls = []
    original = signal.signal(signal.SIGUSR2, lambda number, _: calls.append(number))
    users_handler = signal.getsignal(signal.SIGUSR2)
    with Checkpointer(write) as checkpoints:
        signal.raise_signal(signal.SIGUSR2)
        assert checkpoints.step_done(1)
        assert not checkpoints.step_done(2)
    assert signal.signal(signal.SIGUSR2, original) is users_handler
    assert calls == [signal.SIGUSR2]


def test_a_fork_still_dies_of_sigterm_when_that_is_the_checkpoint_signal(monkeypatch):
    monkeypatch.setenv("JOBWARDEN_CHILD_SIGNAL", str(int(signal.SIGTERM)))
    with Checkpointer(write):
        if (pid := os.fork()) == 0:
            signal.raise_signal(signal.SIGTERM)
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -signal.SIGTERM


def test_works_outside_the_main_thread(tmp_path):
    def train():
        with Checkpointer(write) as checkpoints:
            checkpoints.step_done(1)

    thread = threading.Thread(target=train)
    thread.start()
    thread.join()
    assert names(tmp_path) == ["step-00000001"]


def test_ranks_that_cannot_agree_are_refused(monkeypatch):
    monkeypatch.setenv("RANK", "1")
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(RuntimeError, match="init_process_group"):
        Checkpointer(write).step_done(1)


@pytest.mark.parametrize("option", ["keep", "every_steps"])
def test_counts_must_be_positive(option):
    with pytest.raises(ValueError, match=option):
        Checkpointer(write, **{option: 0})


def test_needs_only_the_standard_library():
    script = "from jobwarden.checkpoint import *\nwith Checkpointer(print): pass"
    done = subprocess.run([sys.executable, "-S", "-c", script], env=script_environment())
    assert done.returncode == 0
