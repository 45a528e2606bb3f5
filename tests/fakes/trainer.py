"""A job for the tests. It logs what happens to it, and runs until the file `finish` appears."""

import argparse
import json
import os
import signal
import sys
import time
from pathlib import Path

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("--on-signal", default="acknowledge")
parser.add_argument("--signal", default="SIGUSR1")
parser.add_argument("--ignore-term", action="store_true")
parser.add_argument("--handler-after", help="install the handler once this file exists")
parser.add_argument("--save-after", help="a save ends once this file exists")
parser.add_argument("--save-as", help="a file to write into the checkpoint folder on each save")
parser.add_argument("--forks", type=int, default=0)
parser.add_argument("--read", help="a file to read before the start, or - for standard input")
parser.add_argument("--strict", action="store_true", help="refuse other arguments")
options, others = parser.parse_known_args()
if options.strict and others:
    parser.error(f"unrecognized arguments: {others}")
HOME = Path(os.environ["TEST_HOME"])


def log(event, **fields):
    with open(HOME / "trainer.log", "a") as file:
        file.write(json.dumps({"event": event, "pid": os.getpid(), **fields}) + "\n")


def await_file(name):
    while name and not (HOME / name).exists():
        time.sleep(0.005)


def save(number, _frame):
    sentinel = Path(os.environ["JOBWARDEN_SENTINEL"])
    if options.save_as and sentinel.parent.is_dir():
        (sentinel.parent / options.save_as.format(**os.environ)).write_text("weights")
    log("signal", number=number, folder_exists=sentinel.parent.is_dir())
    await_file(options.save_after)
    if "acknowledge" in options.on_signal:
        sentinel.touch()
    if "exit" in options.on_signal:
        os._exit(0)


if options.ignore_term:
    signal.signal(signal.SIGTERM, lambda *_: log("term"))
if options.handler_after:
    log("loading")
    await_file(options.handler_after)
if options.on_signal != "die":
    signal.signal(getattr(signal, options.signal), save)
for _ in range(options.forks):
    if os.fork() == 0:
        log("worker")
        await_file("finish")
        os._exit(0)
given = options.read and (
    sys.stdin.read() if options.read == "-" else Path(options.read).read_text()
)
family = {"session": os.getsid(0), "parent": os.getppid()}
log("start", argv=sys.argv[1:], env=dict(os.environ), input=given, **family)
await_file("finish")
sys.exit(int((HOME / "finish").read_text()))
