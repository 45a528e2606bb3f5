"""Takes the load through a restart, a freeze and a TERM."""

import time

from card import Card
from job import Job, Row

HELD_MIB = 512
COOLING_S = 40
STEADY_S = 3
LONGEST_SETTLING_S = 20


def steps_row(name: str, job: Job) -> Row:
    steps = job.steps()
    each_once = bool(steps) and steps == list(range(1, len(steps) + 1))
    return Row(
        f"{name}: steps", f"{len(steps)} done", f"{max(steps, default=0)} on the GPU", each_once
    )


def settled_temperature(card: Card) -> float:
    """A card that has worked stays warmer than it was, so each trial finds its own idle."""
    began = fell_at = time.monotonic()
    lowest = card.temperature()
    while time.monotonic() < min(fell_at + STEADY_S, began + LONGEST_SETTLING_S):
        time.sleep(0.25)
        if (celsius := card.temperature()) < lowest:
            lowest, fell_at = celsius, time.monotonic()
    return lowest


def check_pause(job: Job, card: Card, mode: str, hot_c: float) -> list[Row]:
    idle_c = settled_temperature(card)
    pause_c = idle_c + min(max((hot_c - idle_c) // 2, 2), 10)
    idle_mib = card.number("memory.used")
    thresholds = ("--pause-threshold-c", pause_c, "--resume-threshold-c", pause_c - 1)
    # A die cools within a second, so quick polls would end the pause before we have looked.
    job.start("--on-hot", mode, *thresholds, "--poll-interval-seconds", 3)
    job.await_that("a pause", lambda: job.steps() and job.doing() == "cooling", 25)
    paused_mib = card.number("memory.used")
    steps_before = len(job.steps())
    guard = job.finish(COOLING_S)["guard"]

    name = "freeze" if mode == "freeze" else "restart"
    went_on = guard["total_pause_events"] > 0 and len(job.steps()) > steps_before
    rows = [
        Row(
            f"{name}: pause at {pause_c:g} °C",
            f"{guard['total_paused_seconds']:.1f} s",
            "",
            went_on,
        ),
        steps_row(name, job),
    ]
    if idle_mib is not None and paused_mib is not None:
        is_held = paused_mib - idle_mib > HELD_MIB / 2
        expected = "held" if mode == "freeze" else "freed"
        rows.append(
            Row(
                f"{name}: memory",
                f"should be {expected}",
                f"{paused_mib - idle_mib:+.0f} MiB",
                is_held == (mode == "freeze"),
            )
        )
    return rows


def check_term(job: Job) -> list[Row]:
    job.start("--no-guard")
    job.await_that("ten steps", lambda: len(job.steps()) >= 10, 20)
    saved = job.terminate()["job"]["last_checkpoint"] is not None
    job.start("--no-guard", "--resume")
    job.finish(20)
    return [
        Row("TERM: checkpoint", "saved" if saved else "none", "", saved),
        steps_row("TERM", job),
    ]
