"""What NVIDIA's own tools say of the card. Nothing here changes a setting."""

import ctypes
import os
import statistics
import subprocess

from job import CheckError


def number_or_none(text: str) -> float | None:
    flags = {"Active": 100.0, "Not Active": 0.0}
    try:
        return flags[text] if text in flags else float(text)
    except ValueError:
        return None


class Card:
    def __init__(self) -> None:
        self.uuid = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")[0] or "0"
        about = self.query("uuid", "name", "driver_version", "index")
        if about is None:
            raise SystemExit(
                f"nvidia-smi does not find GPU {self.uuid}; CUDA_VISIBLE_DEVICES picks it"
            )
        self.uuid, self.name, self.driver, self._index = about
        # Never shut down: without persistence mode, that can set the energy counter back.
        self._nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self._nvml.nvmlInit_v2()

    def query(self, *fields: str) -> list[str] | None:
        command = ["nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader,nounits"]
        try:
            done = subprocess.run(
                [*command, "-i", self.uuid], capture_output=True, text=True, timeout=20, check=False
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        cells = [cell.strip() for cell in done.stdout.strip().split(",")]
        return cells if done.returncode == 0 and len(cells) == len(fields) else None

    def number(self, field: str) -> float | None:
        return number_or_none((self.query(field) or [""])[0])

    def temperature(self) -> float:
        if (celsius := self.number("temperature.gpu")) is None:
            raise CheckError("nvidia-smi gives no temperature")
        return celsius

    def start_gpm(self, metric: int, seconds: int) -> "subprocess.Popen[str]":
        options = ["-i", self.uuid, "-s", "p", "--gpm-metrics", str(metric), "-c", str(seconds)]
        return subprocess.Popen(
            ["nvidia-smi", "dmon", *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def energy_j(self) -> float | None:
        """The card's own counter."""
        device, millijoules = ctypes.c_void_p(), ctypes.c_ulonglong()
        failed = self._nvml.nvmlDeviceGetHandleByIndex_v2(
            int(self._index), ctypes.byref(device)
        ) or self._nvml.nvmlDeviceGetTotalEnergyConsumption(device, ctypes.byref(millijoules))
        return None if failed else millijoules.value / 1000


def gpm_median(dmon_output: str) -> float | None:
    """The metric follows the index, the power and the two temperatures."""
    rows = [line.split() for line in dmon_output.splitlines() if not line.startswith("#")]
    values = [number_or_none(row[-1]) for row in rows if len(row) > 4]
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None
