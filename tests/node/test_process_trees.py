"""Who is signalled, and that nothing of a job outlives it or its supervisor."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    PROGRAM,
    TRAINER,
    TRAINER_LINE,
    await_frozen,
    await_gone,
    children_of,
    process_state,
    wait_for,
)


def await_pid(path):
    return int(wait_for(lambda: path.exists() and path.read_text().strip(), path.name))


def test_a_wrapped_trainer_in_its_own_session_is_asked_and_nothing_else(jobwarden, gpu, trainer):
    script = f"""
        trap 'touch cleaned' EXIT
        (setsid sleep 1000 & echo $! > daemon.pid)
        setsid -w {TRAINER_LINE} --forks 2 --on-signal acknowledge-and-exit "$@"
        touch next-step
    """
    run = jobwarden.start(command=["bash", "-c", script])
    start = trainer.await_start()
    old = [start["pid"], await_pid(jobwarden.folder / "daemon.pid")]
    old += [trainer.await_event("worker", count)["pid"] for count in (1, 2)]
    gpu.set(95)
    trainer.await_event("signal")
    gpu.set(60)
    second = trainer.await_start(2)
    assert [process_state(pid) for pid in old] == [None] * 4
    assert [entry["pid"] for entry in trainer.logged("signal")] == [start["pid"]]
    assert not (jobwarden.folder / "next-step").exists()
    assert second["argv"][-2:] == ["--resume-from-checkpoint", "auto"]
    assert "do not reach" not in run.stderr


@pytest.mark.parametrize("as_file", [False, True])
def test_a_wrapper_that_drops_the_resume_arguments_is_reported(jobwarden, trainer, as_file):
    jobwarden.install("wrapper", TRAINER_LINE)
    run = jobwarden.start(
        "--resume", command=["bin/wrapper"] if as_file else ["sh", "-c", TRAINER_LINE]
    )
    assert trainer.await_start()["argv"] == []
    run.await_message("do not reach the trainer")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("frozen", [False, True])
def test_a_signal_cancels_the_run(jobwarden, gpu, trainer, number, frozen):
    run = jobwarden.start(
        *("--on-hot", "freeze", "--checkpoint-grace-seconds", 3600),
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    start = trainer.await_start()
    if frozen:
        gpu.set(95)
        await_frozen(start["pid"])
    run.process.send_signal(number)
    assert (run.wait(), run.report["job"]["state"]) == (128 + number, "cancelled")
    assert process_state(start["pid"]) is None


def test_a_job_that_ignores_the_signal_is_killed_after_the_grace_time(jobwarden, trainer):
    run = jobwarden.start("--checkpoint-grace-seconds", 1, command=[*TRAINER, "--ignore-term"])
    trainer.await_start()
    run.process.terminate()
    assert run.wait() == 143
    assert len(trainer.logged("term")) == 1


def test_a_cancel_while_cooling_ends_the_run(jobwarden, gpu):
    gpu.set(95)
    run = jobwarden.start()
    run.await_message("waiting with the launch")
    run.process.terminate()
    assert (run.wait(), run.report["job"]["state"]) == (143, "cancelled")


def test_nohup(jobwarden, trainer):
    run = jobwarden.launch(["nohup", PROGRAM, "run", "--", *TRAINER])
    start = trainer.await_start()
    for pid in (run.process.pid, start["pid"]):
        os.kill(pid, signal.SIGHUP)
    trainer.finish()
    assert run.wait() == 0


@pytest.mark.parametrize("name", ["SIGUSR1", "SIGUSR2"])
def test_user_signals_go_to_the_trainer_alone(jobwarden, trainer, name):
    run = jobwarden.start(command=["sh", "-c", f"{TRAINER_LINE} --signal {name} --forks 1; exit 9"])
    start = trainer.await_start()
    run.process.send_signal(getattr(signal, name))
    received = trainer.await_event("signal")
    assert (received["pid"], received["folder_exists"]) == (start["pid"], name == "SIGUSR1")
    trainer.finish()
    assert (run.wait(), len(trainer.logged("signal"))) == (9, 1)


def test_a_user_signal_that_would_kill_is_not_passed_on(jobwarden, trainer):
    run = jobwarden.start()
    trainer.await_start()
    run.process.send_signal(signal.SIGUSR2)
    run.await_message("SIGUSR2 was not passed on")
    trainer.finish()
    assert run.wait() == 0


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("answer", ["acknowledge", "nothing"])
def test_a_killed_supervisor_leaves_a_checkpoint_and_no_process(
    jobwarden, gpu, trainer, frozen, answer
):
    run = jobwarden.start(
        *("--on-hot", "freeze", "--checkpoint-grace-seconds", 1 if answer == "nothing" else 3600),
        command=[*TRAINER, "--forks", "1", "--on-signal", answer],
    )
    pids = [trainer.await_start()["pid"], trainer.await_event("worker")["pid"]]
    pids += [run.helper("keeper"), run.helper("probe")]
    if frozen:
        gpu.set(95)
        await_frozen(pids[0])
    os.killpg(run.process.pid, signal.SIGKILL)
    for pid in pids:
        await_gone(pid)
    assert len(trainer.logged("signal")) == 1


def test_a_killed_keeper_takes_the_job_with_it(jobwarden, trainer):
    run = jobwarden.start(command=[*TRAINER, "--forks", "1"])
    pids = [trainer.await_start()["pid"], trainer.await_event("worker")["pid"]]
    os.kill(run.helper("keeper"), signal.SIGKILL)
    assert (run.wait(), run.report["job"]["state"]) == (137, "interrupted")
    for pid in pids:
        await_gone(pid)


def test_a_suspended_supervisor_does_not_take_its_sleep_for_lost_telemetry(jobwarden, gpu, trainer):
    run = jobwarden.start("--telemetry-timeout-seconds", 1)
    trainer.await_start()
    run.process.send_signal(signal.SIGSTOP)
    gpu.await_reads(75)  # At least 1.5 s.
    run.process.send_signal(signal.SIGCONT)
    gpu.await_reads()
    trainer.finish()
    assert (run.wait(), run.events) == (0, [])


def test_streams_descriptors_and_arguments_reach_the_job_unchanged(jobwarden):
    reading, writing = os.pipe()
    words = ["", "[a,b]", "--", "--json=", "two words"]
    script = f'cat; printf "<%s>" "$@"; echo extra >&{writing}; echo error >&2'
    done = jobwarden.call(
        "run", "--", "bash", "-c", script, "sh", *words, input="in:", pass_fds=[writing]
    )
    os.close(writing)
    assert done.stdout == "in:" + "".join(f"<{word}>" for word in words)
    assert "error\n" in done.stderr
    with os.fdopen(reading) as extra:
        assert extra.read() == "extra\n"


def test_the_job_inherits_no_blocked_signal_descriptor_or_cpu_binding(jobwarden):
    probe = ["sh", "-c", "grep -E 'SigBlk|Cpus_allowed:' /proc/self/status; ls /proc/$$/fd"]
    env = {"OMP_PROC_BIND": "true"}
    alone = subprocess.run(probe, capture_output=True, text=True, check=True)
    guarded = jobwarden.call("run", "--", *probe, env=env)
    assert guarded.stdout == alone.stdout


def usage_of(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": len(os.listdir(f"/proc/{pid}/task")),
        "children": len(children_of(pid)),
        "kibibytes": int(status.split("RssAnon:")[1].split()[0]),
    }


def test_200_pauses_leak_nothing(jobwarden, gpu):
    script = """
        trap ': > "$JOBWARDEN_SENTINEL"' USR1
        sleep 1000 & echo $! >> pids; : "$@"; wait; wait
    """
    pids = jobwarden.folder / "pids"
    run = jobwarden.start(
        *("--poll-interval-seconds", 0.005),
        command=["sh", "-c", script],
    )

    def cycle(numbers):
        for number in numbers:
            wait_for(lambda n=number: pids.exists() and pids.read_text().count("\n") > n)
            gpu.set(95)
            await_gone(int(pids.read_text().split()[number]))
            # Its watch of the folder takes a moment to close, and would pass for a leak.
            wait_for(lambda: usage_of(run.helper("keeper"))["threads"] == 1)
            gpu.set(60)
        wait_for(lambda: pids.read_text().count("\n") > numbers[-1] + 1)
        return [
            usage_of(pid) for pid in (run.process.pid, run.helper("keeper"), run.helper("probe"))
        ]

    early, late = cycle(range(20)), cycle(range(20, 220))
    sanitized = "libasan" in Path(f"/proc/{run.process.pid}/maps").read_text()
    # The supervisor keeps each event, of 170 bytes, and hands copies of them all to its journal.
    # That comes to about 800 KiB, and a leak of a page for each pause would add as much again.
    for before, after, growth in zip(early, late, (1100, 200, 200), strict=True):
        assert after["children"] == before["children"]
        # A reading can be under way, with its thread and its file.
        assert after["descriptors"] <= before["descriptors"] + 3
        assert after["threads"] <= before["threads"] + 2
        # ASan keeps a record of every thread, and looks for leaks itself at the exit.
        assert sanitized or after["kibibytes"] <= before["kibibytes"] + growth
    run.process.terminate()
    assert (run.wait(), run.report["guard"]["total_pause_events"]) == (143, 220)
    assert run.report["warnings"] == []
