"""A seeded PyTorch training with dropout, momentum and a DataLoader."""

import argparse
import hashlib
import os
import signal
from pathlib import Path

import torch
import torch.distributed as dist
from jobwarden.checkpoint import Checkpointer
from script_support import hold, log, request_is_unread, stall_if_chosen

parser = argparse.ArgumentParser()
parser.add_argument("--steps", type=int, default=12)
parser.add_argument("--every-steps", type=int)
parser.add_argument("--workers", choices=["fork", "spawn"])
parser.add_argument("--own-handler", action="store_true")
parser.add_argument("--signal-last-rank-at", type=int)
parser.add_argument("--resume-from-checkpoint")
args = parser.parse_args()


class Model:
    def __init__(self):
        self.rank, self.ranks = int(os.getenv("RANK", "0")), int(os.getenv("WORLD_SIZE", "1"))
        torch.manual_seed(0)
        layers = torch.nn.Linear(4, 16), torch.nn.Dropout(0.2), torch.nn.Linear(16, 1)
        self.network = torch.nn.Sequential(*layers)
        if self.ranks > 1:
            self.network = torch.nn.parallel.DistributedDataParallel(self.network)
        self.optimizer = torch.optim.SGD(self.network.parameters(), lr=0.01, momentum=0.9)
        torch.manual_seed(1 + self.rank)
        self.batches = torch.randn(args.steps, 8, 4)
        self.step = 0

    def train(self):
        """Yields after each step."""
        log("start", step=self.step)
        workers = {"num_workers": 1, "multiprocessing_context": args.workers}
        # With its own generator, the loader leaves dropout's random numbers alone.
        for batch in torch.utils.data.DataLoader(
            self.batches[self.step :],
            batch_size=None,
            generator=torch.Generator(),
            **(workers if args.workers else {}),
        ):
            self.optimizer.zero_grad()
            (self.network(batch) - batch.sum(1, keepdim=True)).square().mean().backward()
            self.optimizer.step()
            self.step += 1
            yield self.step
        weights = torch.nn.utils.parameters_to_vector(self.network.parameters()).tolist()
        log("end", weights=hashlib.sha256(repr(weights).encode()).hexdigest())

    def save(self, folder):
        state = self.network.state_dict(), self.optimizer.state_dict(), torch.get_rng_state()
        with open(folder / f"rank{self.rank}.pt", "wb") as file:
            stall_if_chosen(self.step)
            torch.save((self.step, *state), file)
        log("saved", step=self.step)

    def load(self, folder):
        self.step, network, optimizer, random = torch.load(folder / f"rank{self.rank}.pt")
        self.network.load_state_dict(network)
        self.optimizer.load_state_dict(optimizer)
        torch.set_rng_state(random)


# At the top level, where a spawned worker runs it again.
checkpoints = Checkpointer(
    lambda folder: model.save(folder), every_steps=args.every_steps, all_ranks_write=True
)


def train_with_helper():
    with checkpoints:
        if folder := checkpoints.resolve(args.resume_from_checkpoint):
            model.load(folder)
        for step in model.train():
            hold(step, request_is_unread)
            if step == args.signal_last_rank_at and model.rank == model.ranks - 1:
                signal.raise_signal(signal.SIGUSR1)
            checkpoints.step_done(step)


def train_with_own_handler():
    signals = []
    signal.signal(signal.SIGUSR1, lambda *_: signals.append(True))
    sentinel = Path(os.environ["JOBWARDEN_SENTINEL"])
    if args.resume_from_checkpoint:
        model.load(sentinel.parent)
    for step in model.train():
        hold(step, lambda: signals)
        if signals:
            signals.clear()
            model.save(sentinel.parent)
            dist.barrier()
            sentinel.touch()


if __name__ == "__main__":
    if "RANK" in os.environ:
        dist.init_process_group("gloo")
    model = Model()
    train_with_own_handler() if args.own_handler else train_with_helper()
    if dist.is_initialized():
        dist.destroy_process_group()
