"""Three epochs of four steps with Lightning, each step made of two batches."""

import argparse
import select
import signal
import socket

import lightning
import torch
from jobwarden.lightning import CheckpointCallback
from script_support import hold, log, request_is_unread

# Shows a signal's arrival with no handler of the script's own, which Lightning would notice.
signal_reader, signal_writer = socket.socketpair()


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)

    def on_train_start(self):
        log("start", step=self.global_step)

    def training_step(self, batch, index):
        # In the first batch of a step, so that the save has to wait for the second.
        if index % 2 == 0:
            hold(self.global_step + 1, lambda: request_is_unread() or signal_has_arrived())
        return self.layer(batch).square().mean()

    def test_step(self, batch):
        hold("test")

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


def signal_has_arrived():
    has_any = select.select([signal_reader], [], [], 0)[0]
    return bool(has_any) and signal.SIGUSR1 in signal_reader.recv(256)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--workers", choices=["fork", "spawn"])
    parser.add_argument("--resume-from-checkpoint")
    args = parser.parse_args()

    signal_writer.setblocking(False)
    signal.set_wakeup_fd(signal_writer.fileno())
    workers = {"num_workers": 1, "persistent_workers": True}
    data = torch.utils.data.DataLoader(
        torch.ones(8 * args.devices, 4),
        **({**workers, "multiprocessing_context": args.workers} if args.workers else {}),
    )
    checkpoints = CheckpointCallback()
    trainer = lightning.Trainer(
        max_epochs=3,
        accumulate_grad_batches=2,
        accelerator="cpu",
        devices=args.devices,
        callbacks=[checkpoints],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(Model(), data, ckpt_path=checkpoints.resolve(args.resume_from_checkpoint))
    log("end", step=trainer.global_step)
    if args.devices == 1:
        trainer.test(trainer.lightning_module, data, verbose=False)


if __name__ == "__main__":
    main()
