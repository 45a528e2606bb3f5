"""Twelve steps with the Hugging Face Trainer, five to an epoch, shuffled and with dropout."""

import argparse
import json
import os
import random
import signal
from pathlib import Path

import torch
from jobwarden.transformers import CheckpointCallback
from script_support import ATTEMPT, hold, log, request_is_unread
from transformers import EarlyStoppingCallback, Trainer, TrainerCallback, TrainingArguments

RANK = int(os.environ.get("RANK", "0"))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(4, 1))

    def forward(self, inputs, labels):
        if self.training:
            log("batch", rank=RANK, samples=labels.tolist())
        return {"loss": (self.layers(inputs) - inputs.sum(1, keepdim=True)).square().mean()}


class Rows(torch.utils.data.Dataset):
    def __init__(self, count=10):
        self.rows = torch.randn(count, 4, generator=torch.Generator().manual_seed(1))

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return {"inputs": self.rows[index] + self.shift(), "labels": index}

    def shift(self):
        return 0


class Noisy(Rows):
    def shift(self):
        return torch.rand(())


class PrivatelyNoisy(Rows):
    def __init__(self, count):
        super().__init__(count)
        self.generator = random.Random(0)

    def shift(self):
        return self.generator.random()


class ByEpoch(Rows):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def shift(self):
        return self.epoch


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, count):
        self.rows = Rows(count)

    def __iter__(self):
        return (self.rows[index] for index in range(len(self.rows)))


DATA = {it.__name__: it for it in (Rows, Noisy, PrivatelyNoisy, ByEpoch, Stream)}


def signal_if_chosen(event, step):
    if os.environ.get("TEST_SIGNAL_AT") == f"{event} {step}":
        signal.raise_signal(int(os.environ["TEST_SIGNAL"]))


class Observer(TrainerCallback):
    def on_train_begin(self, args, state, control, **_):
        log("start", step=state.global_step)

    def on_step_begin(self, args, state, control, **_):
        signal_if_chosen("step", state.global_step + 1)

    def on_step_end(self, args, state, control, **_):
        hold(state.global_step, is_asked)

    def on_evaluate(self, args, state, control, **_):
        log("evaluation", rank=RANK, step=state.global_step)


class StepCounter(TrainerCallback):
    def __init__(self):
        self.steps = 0

    def on_step_end(self, args, state, control, **_):
        self.steps += 1


class Freezer(TrainerCallback):
    def on_step_end(self, args, state, control, model, **_):
        if state.global_step == 1:
            model.layers[1].bias.requires_grad_(False)


class EpochCutter(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        control.should_epoch_stop = state.global_step == 1


class Stopper(TrainerCallback):
    def on_step_end(self, args, state, control, **_):
        control.should_training_stop = state.global_step == 8


CALLBACKS = {it.__name__: it for it in (StepCounter, Freezer, EpochCutter, Stopper)}


class FaultyTrainer(Trainer):
    def save_model(self, *positional, **named):
        super().save_model(*positional, **named)
        signal_if_chosen("save", self.state.global_step)
        if os.environ.get("TEST_FULL_AT") == f"{RANK} {self.state.global_step}":
            Path("/dev/full").write_text("weights")

    def _save_checkpoint(self, *positional, **named):
        super()._save_checkpoint(*positional, **named)
        signal_if_chosen("rotation", self.state.global_step)


class OwnStepTrainer(Trainer):
    def training_step(self, *positional, **named):
        return super().training_step(*positional, **named)


def is_asked():
    jit = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return request_is_unread() or getattr(jit, "is_checkpoint_requested", False)


def make_trainer(options, callbacks):
    settings = {
        "max_steps": options.max_steps,
        "per_device_train_batch_size": 2,
        "learning_rate": 0.01,
        "lr_scheduler_type": "constant",
        "save_strategy": "no",
        "logging_steps": 4,
        "use_cpu": True,
        "disable_tqdm": True,
        "report_to": "none",
    }
    arguments = TrainingArguments("checkpoints", **{**settings, **options.settings})
    callbacks = [*callbacks, Observer()]
    if options.patience:
        callbacks.append(EarlyStoppingCallback(options.patience))
    if options.callback:
        callbacks.append(CALLBACKS[options.callback]())
    torch.manual_seed(0)
    return (OwnStepTrainer if options.own_step else FaultyTrainer)(
        model=Model(),
        args=arguments,
        data_collator=torch.utils.data.default_collate,
        train_dataset=DATA[options.data](10 * arguments.world_size),
        eval_dataset=Rows(),
        callbacks=callbacks,
    )


def train(options, checkpoints):
    resume = options.resume_from_checkpoint
    trainer = make_trainer(options, [checkpoints] if checkpoints else [])
    if checkpoints:
        resume = checkpoints.resolve() if options.no_value else checkpoints.resolve(resume)
    if options.first_rank_only and RANK:
        resume = None
    loss = trainer.train(resume_from_checkpoint=resume).training_loss
    weights = torch.nn.utils.parameters_to_vector(trainer.model.parameters()).tolist()
    signal_if_chosen("upload", trainer.state.global_step)
    logged = [it["loss"] for it in trainer.state.log_history if "loss" in it]
    result = {"weights": weights, "losses": [*logged, loss], "next_draw": torch.rand(()).item()}
    log("end", rank=RANK, step=trainer.state.global_step, **result)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--data", choices=DATA, default="Rows")
    parser.add_argument("--callback", choices=CALLBACKS)
    parser.add_argument("--max-steps", type=int, default=12)
    parser.add_argument("--patience", type=int)
    parser.add_argument("--folds", choices=["one-callback", "own-callbacks"])
    for switch in ("no-callback", "no-value", "dated", "spawn", "own-step", "first-rank-only"):
        parser.add_argument(f"--{switch}", action="store_true")
    parser.add_argument("--resume-from-checkpoint", "--resume_from_checkpoint")
    options = parser.parse_args()

    torch.multiprocessing.set_start_method("spawn" if options.spawn else "fork", force=True)
    if options.dated:
        os.mkdir(f"launch{ATTEMPT}")
        os.chdir(f"launch{ATTEMPT}")
    checkpoints = None if options.no_callback else CheckpointCallback("checkpoints")
    for fold in range(3 if options.folds else 1):
        if options.folds == "own-callbacks":
            checkpoints = CheckpointCallback("checkpoints")
        if options.folds:
            options.settings["learning_rate"] = 0.01 * (fold + 1)
            options.settings["max_steps"] = 4 * (fold + 1)
        train(options, checkpoints)


if __name__ == "__main__":
    main()
