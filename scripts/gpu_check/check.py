"""Tries jobwarden on a real NVIDIA GPU, and prints a table for a bug report."""

import argparse
import platform
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from card import Card
from job import CheckError, Job, Row
from readings import check_readings
from trials import check_pause, check_term

BUSY_PERCENT = 20
VERDICTS = {True: "ok", False: "FAILED", None: "not compared"}


class Checklist:
    def __init__(self, program: Path, folder: Path, card: Card) -> None:
        self._program, self._folder, self._card = program, folder, card
        self.rows: list[Row] = []
        self.version = ""
        self.hot_c: float | None = None

    def try_out(self, name: str, trial: Callable[[Job], list[Row]]) -> None:
        print(f"gpu-check: {name}", file=sys.stderr)
        with Job(self._program, self._folder / name, self._card.uuid) as job:
            try:
                self.rows += trial(job)
            except CheckError as error:
                self.rows.append(Row(name, str(error), "", False))

    def health(self, job: Job) -> list[Row]:
        self.version = job.call("--version").stdout.strip()
        done = job.call("doctor", "--health")
        return [Row("doctor --health", done.stderr.strip() or "exit 0", "", done.returncode == 0)]

    def readings(self, job: Job, seconds: int) -> list[Row]:
        rows, self.hot_c = check_readings(job, self._card, seconds)
        return rows


def table(rows: list[Row]) -> str:
    lines = [("Check", "jobwarden", "NVIDIA's tools", "Result"), ("---",) * 4]
    lines += [(row.name, row.ours, row.theirs, VERDICTS[row.agrees]) for row in rows]
    widths = [min(max(len(line[at]) for line in lines), 28) for at in range(4)]
    padded = (map(str.ljust, (cell.replace("|", "/") for cell in line), widths) for line in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--load-seconds", type=int, default=25)
    options = parser.parse_args()
    card = Card()
    if (busy := card.number("utilization.gpu") or 0) > BUSY_PERCENT:
        raise SystemExit(f"the GPU is {busy:g} % busy; CUDA_VISIBLE_DEVICES picks an idle one")
    idle = (card.query("temperature.gpu") or ["?"])[0]

    with tempfile.TemporaryDirectory(prefix="gpu-check-") as folder:
        checks = Checklist(options.program.resolve(), Path(folder), card)
        checks.try_out("health", checks.health)
        checks.try_out("readings", partial(checks.readings, seconds=options.load_seconds))
        if checks.hot_c is not None:
            for mode in ("auto", "freeze"):
                trial = partial(check_pause, card=card, mode=mode, hot_c=checks.hot_c)
                checks.try_out("restart" if mode == "auto" else mode, trial)
            checks.try_out("TERM", check_term)

    system = f"Linux {platform.release()} on {platform.machine()}"
    print(f"{checks.version}; {card.name}, driver {card.driver}, {idle} °C when idle; {system}")
    print(f"\n{table(checks.rows)}")
    return 1 if any(row.agrees is False for row in checks.rows) else 0


if __name__ == "__main__":
    sys.exit(main())
