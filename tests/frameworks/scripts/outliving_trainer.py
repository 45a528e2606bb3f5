"""A seeded DDP training that is slow until the file `hurry` is there, and crashes on request."""

import hashlib
import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from jobwarden.checkpoint import Checkpointer
from script_support import log

STEPS = 1500

os.environ.setdefault("RANK", os.environ.get("SLURM_PROCID", "0"))
os.environ.setdefault("WORLD_SIZE", os.environ.get("SLURM_NTASKS", "1"))
dist.init_process_group("gloo")
rank = dist.get_rank()
torch.set_num_threads(1)
torch.manual_seed(0)
layers = torch.nn.Linear(4, 16), torch.nn.Dropout(0.2), torch.nn.Linear(16, 1)
network = torch.nn.parallel.DistributedDataParallel(torch.nn.Sequential(*layers))
optimizer = torch.optim.SGD(network.parameters(), lr=0.01, momentum=0.9)
torch.manual_seed(1 + rank)
step = 0


def save(folder):
    state = step, network.state_dict(), optimizer.state_dict(), torch.get_rng_state()
    torch.save(state, folder / f"rank{rank}.pt")
    log(f"saved{rank}", step=step)


with Checkpointer(save, all_ranks_write=True) as checkpoints:
    if folder := checkpoints.resolve():
        step, weights, momenta, random = torch.load(folder / f"rank{rank}.pt")
        network.load_state_dict(weights)
        optimizer.load_state_dict(momenta)
        torch.set_rng_state(random)
    log(f"start{rank}", step=step)
    while step < STEPS:
        if not Path("hurry").exists():
            time.sleep(0.1)
        if rank == 1 and Path("crash").exists():
            Path("crash").unlink()
            raise FloatingPointError("the loss is NaN")
        batch = torch.randn(8, 4)
        optimizer.zero_grad()
        (network(batch) - batch.sum(1, keepdim=True)).square().mean().backward()
        optimizer.step()
        step += 1
        checkpoints.step_done(step)
weights = torch.nn.utils.parameters_to_vector(network.parameters()).tolist()
log(f"end{rank}", weights=hashlib.sha256(repr(weights).encode()).hexdigest())
dist.destroy_process_group()
