"""A tiny GPT-2 learns to count with the Hugging Face Trainer, and can be paused.

jobwarden run -- python examples/train_transformers.py
"""

import argparse

from jobwarden.transformers import CheckpointCallback
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments, set_seed

TOKENS = 64
LENGTH = 16


def main() -> None:
    parser = argparse.ArgumentParser(description="Teach a tiny language model to count.")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--output-dir", default="checkpoints")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu"])
    parser.add_argument("--resume-from-checkpoint", metavar="auto|PATH")
    args = parser.parse_args()

    set_seed(0)
    config = GPT2Config(
        vocab_size=TOKENS, n_embd=32, n_layer=2, n_head=2, bos_token_id=0, eos_token_id=0
    )
    counts = [[(start + offset) % TOKENS for offset in range(LENGTH)] for start in range(TOKENS)]

    checkpoints = CheckpointCallback(args.output_dir)
    trainer = Trainer(
        model=GPT2LMHeadModel(config),
        args=TrainingArguments(
            output_dir=args.output_dir,
            max_steps=args.steps,
            learning_rate=0.003,
            logging_steps=100,
            use_cpu=args.device == "cpu",
            report_to="none",
        ),
        train_dataset=[{"input_ids": count, "labels": count} for count in counts],
        callbacks=[checkpoints],
    )
    trainer.train(resume_from_checkpoint=checkpoints.resolve(args.resume_from_checkpoint))
    print(f"finished at step {trainer.state.global_step}")


if __name__ == "__main__":
    main()
