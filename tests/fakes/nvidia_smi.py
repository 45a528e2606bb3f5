"""Answers as nvidia-smi from a card's captured output: nvidia_smi.py STEM LOAD ARGUMENTS..."""

import csv
import sys
from pathlib import Path

stem, load, first, *rest = sys.argv[1:]
if first in ("-L", "-q"):
    print(Path(f"{stem}.{'list' if first == '-L' else 'temperature'}.txt").read_text())
    sys.exit()

with open(f"{stem}.{load}.csv") as file:
    captured = next(csv.DictReader(file, skipinitialspace=True))
cells = {}
for heading, cell in captured.items():
    name, _, unit = heading.partition(" [")
    cells[name] = cell.removesuffix(" " + unit.rstrip("]"))
# The driver still takes the fields' older names.
fields = first.removeprefix("--query-gpu=").replace("clocks_throttle_", "clocks_event_")
print(", ".join(cells[field] for field in fields.split(",")))
