"""The load under `jobwarden run`, in a folder of its own."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Row(NamedTuple):
    """A line of the table. `agrees` is None where there is nothing to compare."""

    name: str
    ours: str
    theirs: str
    agrees: bool | None


class CheckError(Exception):
    pass


class Job:
    def __init__(self, program: Path, folder: Path, uuid: str) -> None:
        folder.mkdir()
        self._program, self._folder = program, folder
        self._process: subprocess.Popen[bytes] | None = None
        (folder / "config.toml").touch()
        foreign = ("JOBWARDEN_", "SLURM_", "PBS_")
        self._environment = {
            **{name: text for name, text in os.environ.items() if not name.startswith(foreign)},
            "CUDA_VISIBLE_DEVICES": uuid,
            "JOBWARDEN_STORE": str(folder / "jobs.db"),
            "JOBWARDEN_CONFIG": str(folder / "config.toml"),
        }
        self._usual_libraries = os.environ.get("LD_LIBRARY_PATH", "")
        paths = (os.environ.get("GPU_CHECK_LIBRARIES"), self._usual_libraries)
        self._environment["LD_LIBRARY_PATH"] = ":".join(filter(None, paths))

    def __enter__(self) -> "Job":
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is not None and self._process.poll() is None:
            self._process.terminate()
            try:
                self._process.wait(25)
            except subprocess.TimeoutExpired:
                self._process.kill()

    def start(self, *options: object) -> None:
        # This machine's Python must not get the libraries that were packed for jobwarden.
        python = ["env", f"LD_LIBRARY_PATH={self._usual_libraries}", sys.executable]
        load = [*python, Path(__file__).with_name("load.py"), self._folder]
        quick = ["--poll-interval-seconds", 0.2, "--sample-interval-seconds", 0.25]
        usual = ["--json", "report.json", "--checkpoint-grace-seconds", 10, *quick]
        with open(self._folder / "output", "a") as output:
            self._process = subprocess.Popen(
                [str(word) for word in (self._program, "run", *usual, *options, "--", *load)],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def call(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [self._program, *arguments],
            env=self._environment,
            capture_output=True,
            text=True,
            check=False,
        )

    def doing(self) -> str | None:
        jobs = json.loads(self.call("watch", "--json", "-").stdout or "[]")
        return str(jobs[0]["doing"]) if jobs else None

    def steps(self) -> list[int]:
        """The GPU's count after each step, over all launches."""
        log = self._folder / "steps"
        return [int(line) for line in log.read_text().split("\n")[:-1]] if log.exists() else []

    def await_that(self, what: str, condition: Callable[[], object], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            if self._process is None or self._process.poll() is not None:
                raise CheckError(f"the run ended before {what}: {self._last_words()}")
            if time.monotonic() > deadline:
                raise CheckError(f"waited {seconds:g} s for {what}")
            time.sleep(0.1)

    def finish(self, seconds: float) -> dict[str, Any]:
        (self._folder / "finish").touch()
        return self._report(seconds, 0)

    def terminate(self) -> dict[str, Any]:
        if self._process is not None:
            self._process.terminate()
        return self._report(15, 143)

    def _report(self, seconds: float, exit_code: int) -> dict[str, Any]:
        try:
            code = self._process.wait(seconds) if self._process else None
        except subprocess.TimeoutExpired:
            raise CheckError(f"no end in {seconds:g} s: {self._last_words()}") from None
        if code != exit_code:
            raise CheckError(f"exit {code}: {self._last_words()}")
        report: dict[str, Any] = json.loads((self._folder / "report.json").read_text())
        return report

    def _last_words(self) -> str:
        output = (self._folder / "output").read_text(errors="replace")
        return " / ".join(output.partition("\nJob ")[0].strip().splitlines()[-2:])
