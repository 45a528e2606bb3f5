"""A small training in which every part leaves a trace in the result."""

import random
from pathlib import Path

import lightning
import numpy
import torch
import torchmetrics
from lightning.pytorch.callbacks import ModelCheckpoint


class Noisy(torch.utils.data.Dataset):
    """A sample's number, then random numbers from each global generator, as in augmentation."""

    def __init__(self, size=8):
        self.size = size

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        return torch.tensor([index, torch.rand(()), random.random(), numpy.random.rand()]).float()


class Model(lightning.LightningModule):
    """`watch(hook, batch)` is told of each moment at which a pause can come."""

    def __init__(self, watch):
        super().__init__()
        self.watch = watch
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(4, 8), torch.nn.LayerNorm(8), torch.nn.Dropout(), torch.nn.Linear(8, 1)
        )
        self.mean_loss = torchmetrics.MeanMetric()
        self.register_buffer("average", torch.zeros(8, 4))
        self.register_buffer("hooks_run", torch.zeros(4))

    def loss(self, batch):
        return (self.layers(batch) - batch[:, 1:2]).square().mean()

    def on_train_start(self):
        self.hooks_run[0] += 1

    def on_train_epoch_start(self):
        self.hooks_run[1] += 1 + torch.rand(())
        self.watch("epoch start")

    def training_step(self, batch):
        self.watch("step", batch)
        loss = self.loss(batch)
        self.mean_loss(loss.detach())
        self.log("loss", loss, on_epoch=True, sync_dist=True)
        self.log("mean_loss", self.mean_loss, on_step=False, on_epoch=True)
        return loss

    def on_train_batch_end(self, *_):
        self.average.lerp_(self.layers[0].weight.detach(), 0.1)

    def validation_step(self, batch):
        self.watch("validation")
        self.hooks_run[2] += 1
        self.log("score", self.loss(batch), sync_dist=True)

    def on_train_epoch_end(self):
        self.hooks_run[3] += 1
        self.watch("epoch end")

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters(), lr=0.05)
        schedulers = torch.optim.lr_scheduler
        plateau = schedulers.ReduceLROnPlateau(optimizer, patience=0, threshold=0.3)
        return [optimizer], [
            schedulers.ExponentialLR(optimizer, 0.9),
            {"scheduler": plateau, "monitor": "loss"},
        ]


def make_trainer(*callbacks, **options):
    best = ModelCheckpoint(monitor="loss", save_top_k=2, save_last=True)
    defaults = {
        "accelerator": "cpu",
        "max_epochs": 3,
        "log_every_n_steps": 2,
        "enable_progress_bar": False,
        "enable_model_summary": False,
    }
    return lightning.Trainer(callbacks=[*callbacks, best], **{**defaults, **options})


def plain(tensors):
    return {name: tensor.tolist() for name, tensor in tensors.items()}


def outcome(trainer):
    """What the code after `fit` can see."""
    return {
        "step": trainer.global_step,
        "weights": plain(trainer.lightning_module.state_dict()),
        "metrics": plain(trainer.callback_metrics),
        "best": Path(trainer.checkpoint_callback.best_model_path).parts[-3:],
        "next random numbers": Noisy()[0].tolist(),
    }


def files_in(folder):
    def content(path):
        if path.suffix == ".ckpt":
            return plain(torch.load(path, weights_only=False)["state_dict"])
        return path.is_file() and path.read_text()

    return {str(path.relative_to(folder)): content(path) for path in folder.rglob("*")}
