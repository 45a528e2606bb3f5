"""A small neural network learns a made-up function, with nothing but the standard library.

jobwarden run --simulate-temperature 0:60,3:92,6:70 -- python3 examples/train_numbers.py
"""

import argparse
import json
import math
import random
from pathlib import Path

from jobwarden.checkpoint import Checkpointer

HIDDEN_UNITS = 24
BATCH_SIZE = 256
LEARNING_RATE = 0.1
PROGRESS_LINES = 8


def target(x: float, y: float) -> float:
    return math.sin(2 * x) * math.cos(y)


class Network:
    """One hidden layer. Each unit holds two input weights, a bias and an output weight."""

    def __init__(self) -> None:
        chance = random.Random(0)
        self.step = 0
        self.units = [[chance.gauss(0, 0.5) for _ in range(4)] for _ in range(HIDDEN_UNITS)]

    def train_step(self) -> float:
        """One step of gradient descent. The batch depends on the step alone, so it resumes."""
        chance = random.Random(self.step)
        gradients = [[0.0] * 4 for _ in self.units]
        loss = 0.0
        for _ in range(BATCH_SIZE):
            x, y = chance.uniform(-2, 2), chance.uniform(-2, 2)
            hidden = [math.tanh(a * x + b * y + bias) for a, b, bias, _ in self.units]
            output = sum(h * unit[3] for h, unit in zip(hidden, self.units, strict=True))
            error = output - target(x, y)
            loss += error * error
            for h, unit, gradient in zip(hidden, self.units, gradients, strict=True):
                inner = error * unit[3] * (1 - h * h)
                gradient[0] += inner * x
                gradient[1] += inner * y
                gradient[2] += inner
                gradient[3] += error * h
        for unit, gradient in zip(self.units, gradients, strict=True):
            for index, slope in enumerate(gradient):
                unit[index] -= LEARNING_RATE * slope / BATCH_SIZE
        self.step += 1
        return loss / BATCH_SIZE

    def save(self, folder: Path) -> None:
        (folder / "network.json").write_text(json.dumps([self.step, self.units]))
        print(f"saved at step {self.step}", flush=True)

    def load(self, folder: Path) -> None:
        self.step, self.units = json.loads((folder / "network.json").read_text())
        print(f"resumed at step {self.step}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small network on made-up numbers.")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--resume-from-checkpoint", metavar="auto|PATH")
    args = parser.parse_args()

    network = Network()
    with Checkpointer(network.save) as checkpoints:
        if folder := checkpoints.resolve(args.resume_from_checkpoint):
            network.load(folder)
        while network.step < args.steps:
            loss = network.train_step()
            if network.step == 1 or network.step % max(1, args.steps // PROGRESS_LINES) == 0:
                print(f"step {network.step:5}/{args.steps}  loss {loss:.4f}", flush=True)
            checkpoints.step_done(network.step, loss=loss)


if __name__ == "__main__":
    main()
