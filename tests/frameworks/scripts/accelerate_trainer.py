"""Accelerate's save_state on a Checkpointer."""

import sys

import torch
from accelerate import Accelerator
from jobwarden.checkpoint import Checkpointer
from script_support import hold, log

accelerator = Accelerator(cpu=True)
accelerator.prepare(torch.nn.Linear(2, 1))
with Checkpointer(accelerator.save_state, all_ranks_write="--all" in sys.argv) as checkpoints:
    log("start", step=int(checkpoints.resolve() is not None))
    for step in (1, 2):
        hold(step)
        checkpoints.step_done(step)
