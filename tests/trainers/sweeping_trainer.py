"""Several trainings in one run. It takes no resume option, and refuses one."""

import argparse
import importlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from jobwarden.checkpoint import Checkpointer
from script_support import hold, log

parser = argparse.ArgumentParser()
parser.add_argument("--folds", default="0,1,2")
parser.add_argument("--skip-finished", action="store_true")
parser.add_argument("--dated-folder", action="store_true")
parser.add_argument("--imports")
parser.add_argument("--passes-none", action="store_true")
parser.add_argument("--from-a-queue", action="store_true")
parser.add_argument("--raises", action="store_true", help="on an unknown option")
args, unknown = parser.parse_known_args()
if unknown and args.raises:
    raise ValueError("unrecognized arguments")
parser.parse_args()


@dataclass
class Fold:
    name: str


def train(configuration, scratch):
    fold = configuration.name
    seen = []
    folder = f"outputs/{os.getpid()}" if args.dated_folder else None
    with Checkpointer(
        lambda into: (into / "seen").write_text(" ".join(seen)), folder=folder
    ) as checkpoints:
        if saved := checkpoints.resolve(None) if args.passes_none else checkpoints.resolve():
            seen += (saved / "seen").read_text().split()
        log("start", step=f"{fold}.{len(seen)}")
        while len(seen) < 4:
            seen.append(f"{fold}.{len(seen) + 1}")
            hold(seen[-1])
            checkpoints.step_done(len(seen))
    return seen


def run(fold):
    result = Path(f"result-{fold.name}")
    if not (args.skip_finished and result.exists()):
        seen = train(fold, time.strftime("runs/%Y-%m-%d-") + str(os.getpid()))
        with open(result, "a" if args.skip_finished else "w") as file:
            file.write(" ".join(seen))


if args.imports:
    importlib.import_module(args.imports)
folds = [Fold(name) for name in args.folds.split(",")]
for _seed in [1]:
    while args.from_a_queue and folds:
        run(folds.pop(0))
for fold in folds:
    run(fold)
