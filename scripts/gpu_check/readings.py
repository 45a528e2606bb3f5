"""Compares jobwarden's readings under load with nvidia-smi's."""

import statistics
import subprocess
import time
from typing import Any, NamedTuple

from card import Card, gpm_median, number_or_none
from job import Job, Row

MIB_IN_GB = 2**20 / 1e9
REASONS = "clocks_throttle_reasons"


class Reading(NamedTuple):
    metric: str
    source: str | int  # A field of nvidia-smi's, or a metric of GPM's.
    slack: float  # The two are read at different moments.
    factor: float = 1


READINGS = (
    Reading("gpu_temperature", "temperature.gpu", 3),
    Reading("gpu_memory_temperature", "temperature.memory", 3),
    Reading("gpu_utilization", "utilization.gpu", 5),
    Reading("gpu_power", "power.draw", 5),
    Reading("gpu_power_limit", "enforced.power.limit", 0),
    Reading("gpu_memory_used", "memory.used", 0, MIB_IN_GB),
    Reading("gpu_memory_total", "memory.total", 0, MIB_IN_GB),
    Reading("gpu_sm_clock", "clocks.sm", 0),
    Reading("gpu_memory_clock", "clocks.mem", 0),
    Reading("gpu_thermal_throttle", f"{REASONS}.sw_thermal_slowdown", 50),
    Reading("gpu_power_throttle", f"{REASONS}.sw_power_cap", 50),
    Reading("gpu_sm_activity", 2, 5),
    Reading("gpu_tensor_activity", 5, 5),
    Reading("gpu_memory_activity", 10, 5),
    Reading("gpu_fp64_activity", 11, 5),
    Reading("gpu_pcie_xmit", 20, 0.05, MIB_IN_GB),
    Reading("gpu_pcie_rcv", 21, 0.05, MIB_IN_GB),
    Reading("gpu_nvlink_rcv", 60, 0.05, MIB_IN_GB),
    Reading("gpu_nvlink_xmit", 61, 0.05, MIB_IN_GB),
)


def compared(name: str, ours: float | None, theirs: float | None, unit: str, slack: float) -> Row:
    """They agree within the slack, or within 5 %."""
    texts = ["none" if value is None else f"{value:.4g} {unit}" for value in (ours, theirs)]
    if theirs is None:
        return Row(name, texts[0], texts[1], None)
    agrees = ours is not None and abs(ours - theirs) <= max(slack, 0.05 * abs(theirs))
    return Row(name, texts[0], texts[1], agrees)


def watch_card(card: Card, fields: list[str], seconds: int) -> dict[str | int, float | None]:
    """The median of each source."""
    numbers = [reading.source for reading in READINGS if isinstance(reading.source, int)]
    monitors = {number: card.start_gpm(number, max(seconds - 2, 2)) for number in numbers}
    rows = []
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        rows.append([number_or_none(cell) for cell in card.query(*fields) or []])
        time.sleep(0.25)
    medians: dict[str | int, float | None] = {}
    for at, field in enumerate(fields):
        values = [value for row in rows if row and (value := row[at]) is not None]
        medians[field] = statistics.median(values) if values else None
    for number, monitor in monitors.items():
        try:
            output = monitor.communicate(timeout=max(deadline + 10 - time.monotonic(), 0.1))[0]
        except subprocess.TimeoutExpired:
            monitor.kill()
            output = ""
        medians[number] = gpm_median(output)
    return medians


def check_readings(job: Job, card: Card, seconds: int) -> tuple[list[Row], float]:
    """Also returns the temperature that the load reached."""
    # One field that the driver does not know would fail the whole query.
    sources = (reading.source for reading in READINGS)
    fields = [field for field in sources if isinstance(field, str) and card.query(field)]
    energy_before = card.energy_j()
    job.start("--no-guard")
    job.await_that("the first step", job.steps, 30)
    medians = watch_card(card, fields, seconds)
    hot_c = card.temperature()
    report: dict[str, Any] = job.finish(15)
    energy_after = card.energy_j()

    rows = []
    for metric, source, slack, factor in READINGS:
        ours, theirs = report["metrics"].get(metric, {}), medians.get(source)
        theirs = None if theirs is None else theirs * factor
        row = compared(metric, ours.get("median_avg"), theirs, ours.get("unit", ""), slack)
        # That both are near zero for a unit that the load leaves idle proves nothing.
        is_idle = isinstance(source, int) and row.agrees and (theirs or 0) <= slack
        rows.append(row._replace(agrees=None) if is_idle else row)
    counted = (
        None if energy_before is None or energy_after is None else energy_after - energy_before
    )
    # The counter also runs while the run starts and ends, and the power is a second behind.
    slack = medians.get("power.draw") or 0
    rows.append(compared("energy", report["energy"]["gpu_j"], counted, "J", slack))
    return rows, hot_c
