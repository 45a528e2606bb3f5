"""A Lightning training that can be paused.

jobwarden run -- python examples/train_lightning.py
"""

import argparse

import lightning
import torch
from jobwarden.lightning import CheckpointCallback
from torch.utils.data import DataLoader, TensorDataset


class Regression(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(2, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1)
        )

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        inputs, targets = batch
        loss = torch.nn.functional.mse_loss(self.layers(inputs), targets)
        self.log("loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.003)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a small network on made-up numbers.")
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--device", default="auto", choices=["auto", "cuda", "cpu"])
    parser.add_argument("--resume-from-checkpoint", metavar="auto|PATH")
    args = parser.parse_args()

    lightning.seed_everything(0)
    inputs = torch.randn(8192, 2)
    samples = TensorDataset(inputs, inputs.prod(1, keepdim=True).sin())
    data = DataLoader(samples, batch_size=64, shuffle=True)

    checkpoints = CheckpointCallback()
    trainer = lightning.Trainer(
        max_steps=args.steps,
        accelerator=args.device,
        callbacks=[checkpoints],
        enable_checkpointing=False,
        logger=False,
    )
    trainer.fit(Regression(), data, ckpt_path=checkpoints.resolve(args.resume_from_checkpoint))
    print(f"finished at step {trainer.global_step}")


if __name__ == "__main__":
    main()
