"""A trainer on the helper that crashes, hangs or ends when the test makes a file of that name."""

import argparse
import ctypes
import os
import time
from pathlib import Path

from jobwarden.checkpoint import Checkpointer
from script_support import log

parser = argparse.ArgumentParser()
parser.add_argument("--every-steps", type=int)
parser.add_argument("--save-seconds", type=float, default=0)
parser.add_argument("--forgets-to-resume", action="store_true")
parser.add_argument("--resume-from-checkpoint")
args = parser.parse_args()


def save(folder):
    time.sleep(args.save_seconds)
    (folder / "step").write_text(str(step))
    log("saved", step=step, at=time.time())


def take(name):
    """The file's text, once."""
    if not os.path.exists(name):
        return None
    text = Path(name).read_text()
    os.unlink(name)
    return text


def stuck_with_the_lock():
    ctypes.PyDLL(None).sleep(600)


with Checkpointer(save, every_steps=args.every_steps) as checkpoints:
    folder = None if args.forgets_to_resume else checkpoints.resolve(args.resume_from_checkpoint)
    step = int((folder / "step").read_text()) if folder else 0
    log("start", step=step, at=time.time())
    while not os.path.exists("finish"):
        time.sleep(0.01)
        if message := take("crash"):
            raise RuntimeError(message)
        if take("hang"):
            stuck_with_the_lock()
        step += 1
        checkpoints.step_done(step)
