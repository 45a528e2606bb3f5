"""Seeded random jobs, aggregated by the program and, independently, in SQL on a real server."""

import itertools
import json
import random

import pytest
from harness import TESTS

START = 1_767_607_200
ORACLE = (TESTS / "analysis/aggregation.sql").read_text()


@pytest.fixture
def psql(postgres):
    options = ["-XqAt", "-v", "ON_ERROR_STOP=1", postgres.url()]
    return lambda sql: postgres.run("psql", *options, input="SET jit = off;\n" + sql)


def counter_readings(rng, count):
    """With idle stretches, resets, glitches and gaps, often above 2^53."""
    value = rng.choice([0, rng.randrange(2**63)])
    for _ in range(count):
        value += rng.choice([0, *[rng.randrange(10**11)] * 9])
        if rng.random() < 0.03:
            value = rng.randrange(1000)
        yield rng.choices([value, 0, ""], [92, 3, 5])[0]


def random_times(rng):
    """Evenly spaced, with jitter, or with a step that changes; and some are left out."""
    steps = rng.choice([[10], [10], [2, 10], [20, 2, 20], [5, 10]])
    distances = [step for step in steps for _ in range(rng.randint(2, 30 // len(steps)))]
    jitter = rng.choice([0, (min(steps) - 1) // 2])
    times = itertools.accumulate(distances, initial=START)
    return [time + rng.randint(0, jitter) for time in times if rng.random() > 0.05]


def random_rows(rng):
    for node in range(rng.randint(1, 5)):
        times = random_times(rng)
        tracks = [("port_rcv_data", f"mlx5_{port}/1") for port in range(rng.randint(1, 3))]
        tracks += [
            (name, cpu) for cpu in range(rng.randint(1, 4)) for name in ("instructions", "cycles")
        ]
        for metric, part in tracks:
            for time, value in zip(times, counter_readings(rng, len(times)), strict=True):
                yield f'{time},n{node},{metric},"{part}",{value}\n'
        for time in times:
            free = rng.choices([rng.randrange(2**38), "", -1], [18, 1, 1])[0]
            yield f'{time},n{node},mem_free,"",{free}\n'


@pytest.mark.parametrize("seed", range(60))
def test_the_figures_equal_postgresqls(jobwarden, psql, seed):
    rng = random.Random(seed)
    rows = list(random_rows(rng))
    rng.shuffle(rows)
    start, end = START + rng.choice([0, 7]), START + rng.choice([55, 150, 400])
    width = rng.choice([None, 7, 25, 60])

    expected = json.loads(
        psql(
            f"\\set start {start}\n\\set end {end}\n\\set width {width or 'NULL::int'}\n"
            "CREATE TEMP TABLE sample"
            " (time bigint, node text, metric text, id text, value numeric);"
            f"COPY sample FROM STDIN CSV;\n{''.join(rows)}\\.\n{ORACLE}"
        )
    )
    options = ["--start", start, "--end", end, *(["--bucket-seconds", width] if width else [])]
    table = "time,node,metric,id,value\n" + "".join(rows)
    metrics = jobwarden.json("aggregate", "-", *options, input=table)["metrics"]

    assert metrics.keys() == expected.keys()
    assert expected, "the seed must give something to compare"
    for metric, figures in expected.items():
        found = {name: metrics[metric][name] for name in figures}
        assert found == pytest.approx(figures, rel=1e-9), metric
