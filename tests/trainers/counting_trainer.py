"""A trainer whose whole state is its step. It uses the helper and no framework."""

import argparse
import multiprocessing
import os
import signal
from pathlib import Path

from jobwarden.checkpoint import Checkpointer
from script_support import control_sockets, hold, log, request_is_unread, stall_if_chosen

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=10)
parser.add_argument("--every-steps", type=int)
parser.add_argument("--worker", choices=["fork", "spawn", "forkserver"])
parser.add_argument("--resume-from-checkpoint")
args = parser.parse_args()

step = 0
signals = []


def save(folder):
    (folder / "step").write_text("half written")
    stall_if_chosen(step)
    (folder / "step").write_text(str(step))
    log("saved", step=step)


def use_helper_in_worker(forked):
    # Only a fork can mistake itself for the trainer; the others' chance is the import, below.
    if forked:
        checkpoints.step_done(999)
        checkpoints.save(999)
        checkpoints.close()
    log("worker", connections=len(control_sockets()))


def note_signal(*_):
    signals.append(step)
    log("signalled", step=step)


def run_worker():
    context = multiprocessing.get_context(args.worker)
    worker = context.Process(target=use_helper_in_worker, args=[args.worker == "fork"])
    worker.start()
    worker.join()
    assert worker.exitcode == 0


signal.signal(signal.SIGUSR1, note_signal)
# At the top level, where a spawned worker runs it again.
checkpoints = Checkpointer(save, every_steps=args.every_steps)
resume_from = checkpoints.resolve(args.resume_from_checkpoint)

if __name__ == "__main__":
    with checkpoints:
        step = int(Path(resume_from, "step").read_text()) if resume_from else 0
        log("start", step=step)
        while step < args.steps:
            step += 1
            hold(step, lambda: signals or request_is_unread())
            if args.worker and os.environ["TEST_HOLD_AT"] == str(step):
                run_worker()
            checkpoints.step_done(step)
        hold("end")
