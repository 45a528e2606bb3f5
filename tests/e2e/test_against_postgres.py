"""Seeded random jobs, aggregated by the program and, independently, in SQL on a real server."""

import json
import random

import pytest

START = 1_767_607_200

# Counters are differenced for each part at the times that all of a series' parts have.
ORACLE = """
WITH present AS (SELECT * FROM sample WHERE value IS NOT NULL),
part AS (
  SELECT time, node, metric, id, value,
         CASE metric WHEN 'port_rcv_data' THEN 'rcv_data' ELSE 'ipc' END AS result,
         CASE metric WHEN 'port_rcv_data' THEN '' ELSE id END AS series
  FROM sample WHERE metric <> 'mem_free'),
size AS (
  SELECT result, node, series, count(DISTINCT (metric, id)) AS parts FROM part GROUP BY 1, 2, 3),
common AS (
  SELECT * FROM (SELECT *, count(value) OVER (PARTITION BY result, node, series, time) AS known
                 FROM part) AS counted JOIN size USING (result, node, series) WHERE known = parts),
step AS (
  SELECT *, lag(time) OVER w AS since, lag(value) OVER w AS before, lag(value, 2) OVER w AS earlier
  FROM common WINDOW w AS (PARTITION BY node, metric, id ORDER BY time)),
span AS (
  SELECT result, node, series, since, time,
         sum(value - before) FILTER (WHERE metric <> 'cycles') AS above,
         sum(value - before) FILTER (WHERE metric = 'cycles') AS cycles
  FROM step WHERE since >= :start AND time <= :end GROUP BY 1, 2, 3, 4, 5
  HAVING NOT bool_or(value < before OR coalesce(before < earlier AND value >= earlier, false))),
bucket AS (
  SELECT result, node, series,
         CASE result WHEN 'ipc' THEN sum(above)::float8 / nullif(sum(cycles), 0)::float8
                     ELSE sum(above)::float8 * 4 / sum(time - since) / 1e9 END AS value
  FROM span GROUP BY 1, 2, 3, coalesce(floor(((since + time) / 2.0 - :start) / :width), time)
  UNION ALL
  SELECT metric, node, id, avg(value)::float8 / 1e9 FROM present
  WHERE metric = 'mem_free' AND time BETWEEN :start AND :end
  GROUP BY 1, 2, 3, coalesce(floor((time - :start)::numeric / :width), time)),
series AS (
  SELECT result, percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS median,
         min(value), max(value), avg(value) AS mean
  FROM bucket WHERE value IS NOT NULL GROUP BY result, node, series)
SELECT coalesce(json_object_agg(result, figures), '{}') FROM (
  SELECT result, json_build_object(
    'series', count(*), 'median_avg', avg(median), 'median_stddev', stddev_samp(median),
    'min_p10', percentile_cont(0.1) WITHIN GROUP (ORDER BY min),
    'max_p90', percentile_cont(0.9) WITHIN GROUP (ORDER BY max), 'mean', avg(mean)) AS figures
  FROM series GROUP BY result) AS reduced;
"""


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


def random_rows(rng):
    for node in range(rng.randint(1, 5)):
        times = [START + 10 * step + rng.randint(0, 4) for step in range(rng.randint(2, 30))]
        tracks = [("port_rcv_data", f"mlx5_{port}/1") for port in range(rng.randint(1, 3))]
        tracks += [
            (name, cpu) for cpu in range(rng.randint(1, 4)) for name in ("instructions", "cycles")
        ]
        for metric, part in tracks:
            for time, value in zip(times, counter_readings(rng, len(times)), strict=True):
                yield f'{time},n{node},{metric},"{part}",{value}\n'
        for time in times:
            free = rng.choices([rng.randrange(2**38), ""], [9, 1])[0]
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
