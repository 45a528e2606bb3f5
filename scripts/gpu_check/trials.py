"""Takes the load through a restart, a freeze and a TERM."""

import time

from card import Card
from job import CheckError, Job, Row

HELD_MIB = 512
COOLING_S = 40


def steps_row(name: str, job: Job) -> Row:
    steps = job.steps()
    each_once = bool(steps) and steps == list(range(1, len(steps) + 1))
    return Row(
        f"{name}: steps", f"{len(steps)} done", f"{max(steps, default=0)} on the GPU", each_once
    )


def await_cool(card: Card, celsius: float) -> None:
    deadline = time.monotonic() + 20
    while card.temperature() >= celsius:
        if time.monotonic() > deadline:
            raise CheckError(f"the idle card did not cool to {celsius:g} °C")
        time.sleep(0.25)


def check_pause(job: Job, card: Card, mode: str, pause_c: float) -> list[Row]:
    await_cool(card, pause_c - 1)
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
