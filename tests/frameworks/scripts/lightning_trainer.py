"""Three epochs of four steps with Lightning, each step made of two batches."""

import argparse
import errno
import os
import select
import signal
import socket
from pathlib import Path

import lightning
import torch
from jobwarden.checkpoint._training import Training
from jobwarden.lightning import CheckpointCallback
from lightning_model import Model, Noisy, files_in, make_trainer, outcome
from script_support import ATTEMPT, hold, log, request_is_unread

# Shows a signal's arrival with no handler of the script's own, which Lightning would notice.
signal_reader, signal_writer = socket.socketpair()


class HoldingModel(Model):
    def on_train_start(self):
        super().on_train_start()
        log("start", step=self.global_step)

    def training_step(self, batch, index):
        log("batch", rank=self.global_rank, samples=batch.tolist())
        # In the first batch of a step, so that the save has to wait for the second.
        if index % 2 == 0:
            hold(self.global_step + 1, lambda: request_is_unread() or signal_has_arrived())
        return super().training_step(batch)

    def test_step(self, batch):
        hold("test")


def ignore(*_):
    pass


def signal_has_arrived():
    has_any = select.select([signal_reader], [], [], 0)[0]
    asking = {signal.SIGUSR1, signal.SIGTERM, signal.SIGHUP}
    return bool(has_any) and bool(asking & set(signal_reader.recv(256)))


def fill_the_disk_once():
    save = torch.save

    def fail(value, target):
        if not isinstance(target, Path) or target.name != "lightning.ckpt":
            return save(value, target)
        torch.save = save
        raise OSError(errno.ENOSPC, "No space left on device")

    torch.save = fail


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--devices", type=int, default=1)
    parser.add_argument("--workers", choices=["fork", "spawn"])
    parser.add_argument("--no-resume-option", action="store_true")
    if not parser.parse_known_args()[0].no_resume_option:
        parser.add_argument("--resume-from-checkpoint")
    args = parser.parse_args()

    signal_writer.setblocking(False)
    signal.set_wakeup_fd(signal_writer.fileno())
    if os.environ.get("TEST_DISK_FILLS_IN_ATTEMPT") == str(ATTEMPT):
        fill_the_disk_once()
    # Rank 1 finds nothing, as if its file system were slow to show the newest checkpoint.
    if os.environ.get("LOCAL_RANK") == "1":
        Training.resolve = lambda *_, **__: None
    checkpoints = CheckpointCallback()
    trainer = make_trainer(checkpoints, accumulate_grad_batches=2, devices=args.devices)
    lightning.seed_everything(0)
    samples = Noisy(8 * args.devices)
    samples.trainer = trainer  # A spawned worker gets a copy of all that its dataset can reach.
    workers = {"num_workers": 1, "multiprocessing_context": args.workers} if args.workers else {}
    data = torch.utils.data.DataLoader(samples, shuffle=True, **workers)
    validation = torch.utils.data.DataLoader(Noisy(2))
    if args.no_resume_option:
        path = checkpoints.resolve()
    else:
        path = checkpoints.resolve(args.resume_from_checkpoint)
    trainer.fit(HoldingModel(ignore), data, validation, ckpt_path=path)
    files = files_in(Path("lightning_logs")) if trainer.is_global_zero else None
    log("end", rank=trainer.global_rank, files=files, **outcome(trainer))
    if args.devices == 1:
        trainer.test(trainer.lightning_module, validation, verbose=False)


if __name__ == "__main__":
    main()
