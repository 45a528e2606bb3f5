"""Lightning's loop resumes from every place at which the callback saves. No supervisor."""

import pytest
from framework_support import require

require("torch", "lightning")

import lightning  # noqa: E402
import torch  # noqa: E402
from jobwarden.lightning import CheckpointCallback  # noqa: E402
from lightning.pytorch.plugins.io import AsyncCheckpointIO  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(4, 1)
        self.register_buffer("epochs_ended", torch.tensor(0))
        self.register_buffer("validated", torch.tensor(0))

    def training_step(self, batch):
        return self.layer(batch).square().mean()

    def validation_step(self, batch):
        self.validated += 1

    def on_train_epoch_end(self):
        self.epochs_ended += 1

    def configure_optimizers(self):
        optimizer = torch.optim.Adam(self.parameters())
        return [optimizer], [torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)]


def fit(folder, resume, validates=False, asynchronous=False, **options):
    # All batches are alike, because Lightning does not restore the position in the data.
    data = torch.utils.data.DataLoader(torch.ones(4, 4))
    checkpoints = CheckpointCallback(folder=folder, keep=100, every_steps=1)
    trainer = lightning.Trainer(
        accelerator="cpu",
        callbacks=[checkpoints],
        plugins=[AsyncCheckpointIO()] if asynchronous else None,
        default_root_dir=folder,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        num_sanity_val_steps=0,
        **options,
    )
    model = Model()
    trainer.fit(model, data, data if validates else None, ckpt_path=checkpoints.resolve(resume))
    return trainer.global_step, {name: it.tolist() for name, it in model.state_dict().items()}


@pytest.mark.parametrize(
    "options",
    [
        {"max_epochs": 3},
        {"max_steps": 12},
        {"max_epochs": 3, "validates": True},
        {"max_epochs": 3, "validates": True, "accumulate_grad_batches": 2},
        {"max_epochs": 3, "limit_train_batches": 2},
        {"max_epochs": 2, "asynchronous": True},
    ],
    ids=str,
)
def test_every_checkpoint_leads_to_the_same_end(tmp_path, options):
    steps, state = fit(tmp_path / "whole", None, **options)
    saved = sorted(tmp_path.glob("whole/step-*"))
    # Only the last step of an epoch may go unsaved.
    assert len(saved) > steps - state["epochs_ended"]
    for checkpoint in saved:
        assert fit(tmp_path / checkpoint.name, checkpoint, **options) == (steps, state), checkpoint


def test_epochs_of_one_step_are_saved_too(tmp_path):
    options = {"max_epochs": 3, "validates": True, "accumulate_grad_batches": 4}
    steps, state = fit(tmp_path / "whole", None, **options)
    first, _, _ = sorted(tmp_path.glob("whole/step-*"))
    assert fit(tmp_path / "resumed", first, **options) == (steps, {**state, "epochs_ended": 2})
