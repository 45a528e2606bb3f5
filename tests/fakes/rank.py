"""A rank without PyTorch, which speaks the helpers' protocol as docs/trainers.md gives it."""

import json
import os
import select
import socket
import sys
from pathlib import Path

RANK = os.environ["SLURM_PROCID"]


def log(event):
    with open("trainer.log", "a") as file:
        file.write(json.dumps({"event": f"{event}{RANK}", "pid": os.getpid()}) + "\n")


control = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
control.connect("\0" + os.environ["JOBWARDEN_CONTROL"])
for message in ("register 1", "resumes as-asked", *sys.argv[1].split(";"), "working"):
    control.send(message.encode())
log("start")
while not Path("finish").exists():
    if select.select([control], [], [], 0.01)[0]:
        word, _, number = control.recv(64).decode().partition(" ")
        if word == "save":
            control.send(f"saved {number}".encode())
