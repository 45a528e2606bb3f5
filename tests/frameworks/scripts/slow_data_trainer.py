"""Loads each sample slowly, and crashes late in the first epoch of its first launch."""

import sys
import time

import torch
from script_support import ATTEMPT, log

SAMPLES = 50


def samples():
    for number in range(SAMPLES):
        time.sleep(0.1)
        yield {"values": torch.ones(2) * number}


class Data(torch.utils.data.IterableDataset):
    def __iter__(self):
        return samples()


def loss_of(layer, values):
    log("batch", number=int(values[0, 0]))
    if ATTEMPT == 0 and values[0, 0] == SAMPLES - 3:
        raise RuntimeError("once")
    return layer(values).mean()


def with_lightning():
    import lightning
    from jobwarden.lightning import CheckpointCallback

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(2, 1)

        def training_step(self, batch):
            return loss_of(self.layer, batch["values"])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    callback = CheckpointCallback()
    trainer = lightning.Trainer(max_epochs=1, callbacks=[callback], logger=False)
    trainer.fit(Model(), torch.utils.data.DataLoader(Data()), ckpt_path=callback.resolve())


def with_transformers():
    from jobwarden.transformers import CheckpointCallback
    from transformers import Trainer, TrainingArguments

    class Model(torch.nn.Linear):
        def forward(self, values):
            return {"loss": loss_of(super().forward, values)}

    settings = {"per_device_train_batch_size": 1, "use_cpu": True, "report_to": []}
    arguments = TrainingArguments("out", max_steps=SAMPLES, **settings)
    callback = CheckpointCallback("out")
    trainer = Trainer(Model(2, 1), arguments, train_dataset=Data(), callbacks=[callback])
    trainer.train(resume_from_checkpoint=callback.resolve())


{"lightning": with_lightning, "transformers": with_transformers}[sys.argv[1]]()
