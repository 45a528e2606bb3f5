"""A PyTorch loop that ends with the same weights however often it is paused.

jobwarden run -- python examples/train_pytorch.py
jobwarden run -- torchrun --standalone --nproc-per-node 2 examples/train_pytorch.py
"""

import argparse
import os
from pathlib import Path

import torch
import torch.distributed as dist
from jobwarden.checkpoint import Checkpointer


def train(steps: int, device: torch.device, resume: str | None) -> None:
    rank, ranks = (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
    model.to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    network = torch.nn.parallel.DistributedDataParallel(model) if ranks > 1 else model
    step = 0

    def save(folder: Path) -> None:
        state = {"step": step, "model": model.state_dict(), "optimizer": optimizer.state_dict()}
        torch.save(state, folder / "state.pt")
        print(f"saved at step {step}", flush=True)

    with Checkpointer(save) as checkpoints:
        if folder := checkpoints.resolve(resume):
            state = torch.load(folder / "state.pt", map_location=device)
            model.load_state_dict(state["model"])
            optimizer.load_state_dict(state["optimizer"])
            step = state["step"]
            if rank == 0:
                print(f"resumed at step {step}", flush=True)
        while step < steps:
            # The batch depends on the step and the rank alone, so no random state needs saving.
            chance = torch.Generator().manual_seed(step * ranks + rank)
            inputs = torch.randn(256, 2, generator=chance).to(device)
            loss = (network(inputs) - inputs.prod(1, keepdim=True).sin()).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            step += 1
            if rank == 0 and step % max(1, steps // 10) == 0:
                print(f"step {step}/{steps}  loss {loss.item():.4f}", flush=True)
            checkpoints.step_done(step, loss=loss)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small network on made-up numbers.")
    parser.add_argument("--steps", type=int, default=10_000)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--resume-from-checkpoint", metavar="auto|PATH")
    args = parser.parse_args()

    device = torch.device(args.device)
    if "RANK" in os.environ:
        if device.type == "cuda":
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    train(args.steps, device, args.resume_from_checkpoint)
    if dist.is_initialized():
        dist.destroy_process_group()


if __name__ == "__main__":
    main()
