"""Several trainings in one run. It takes no resume option, and refuses one."""

import argparse
import importlib
import os
from pathlib import Path

from jobwarden.checkpoint import Checkpointer
from script_support import hold, log

parser = argparse.ArgumentParser()
parser.add_argument("--folds", default="0,1,2")
parser.add_argument("--skip-finished", action="store_true")
parser.add_argument("--dated-folder", action="store_true")
parser.add_argument("--imports")
parser.add_argument("--passes-none", action="store_true")
args = parser.parse_args()


def train(fold):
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


if args.imports:
    importlib.import_module(args.imports)
for fold in args.folds.split(","):
    result = Path(f"result-{fold}")
    if not (args.skip_finished and result.exists()):
        result.write_text(" ".join(train(fold)))
