"""Twelve steps with the Hugging Face Trainer, five to an epoch."""

import argparse

import torch
from script_support import hold, log, request_is_unread, stall_if_chosen


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(4, 1))

    def forward(self, inputs):
        return {"loss": (self.layers(inputs) - inputs.sum(1, keepdim=True)).square().mean()}


def main():
    # Here, so that a spawned worker need not spend seconds on them.
    from jobwarden.transformers import CheckpointCallback
    from transformers import Trainer, TrainerCallback, TrainingArguments

    parser = argparse.ArgumentParser()
    parser.add_argument("--workers", choices=["fork", "spawn"])
    parser.add_argument("--save-steps", type=int)
    parser.add_argument("--jit", action="store_true")
    parser.add_argument("--resume-from-checkpoint", "--resume_from_checkpoint")
    args = parser.parse_args()

    class Observer(TrainerCallback):
        def on_train_begin(self, args, state, control, **_):
            log("start", step=state.global_step)

        def on_step_end(self, args, state, control, **_):
            hold(state.global_step, is_asked)

    class StallingTrainer(Trainer):
        def save_model(self, *positional, **named):
            super().save_model(*positional, **named)
            stall_if_chosen(self.state.global_step)

    def is_asked():
        managers = [getattr(it, "jit_manager", None) for it in trainer.callback_handler.callbacks]
        return request_is_unread() or any(it and it.is_checkpoint_requested for it in managers)

    if args.workers:
        torch.multiprocessing.set_start_method(args.workers)
    torch.manual_seed(0)
    checkpoints = CheckpointCallback("checkpoints")
    trainer = StallingTrainer(
        model=Model(),
        args=TrainingArguments(
            output_dir="checkpoints",
            max_steps=12,
            per_device_train_batch_size=2,
            learning_rate=0.01,
            lr_scheduler_type="constant",
            save_strategy="steps" if args.save_steps else "no",
            save_steps=args.save_steps or 500,
            dataloader_num_workers=1 if args.workers else 0,
            dataloader_persistent_workers=args.workers == "spawn",
            enable_jit_checkpoint=args.jit,
            use_cpu=True,
            disable_tqdm=True,
            report_to="none",
        ),
        data_collator=torch.utils.data.default_collate,
        train_dataset=[{"inputs": row} for row in torch.randn(10, 4)],
        callbacks=[Observer()] if args.jit else [Observer(), checkpoints],
    )
    resume = args.resume_from_checkpoint
    trainer.train(resume_from_checkpoint=resume if args.jit else checkpoints.resolve(resume))
    weights = torch.nn.utils.parameters_to_vector(trainer.model.parameters()).tolist()
    log("end", step=trainer.state.global_step, weights=weights)


if __name__ == "__main__":
    main()
