"""Prints the statistics of ipc and flops in a sample CSV as JSON.

Unlike jobwarden, it may rely on there being no gap, repeat, reset or change of step.
"""

import json
import sys

import duckdb

QUERY = """
WITH round AS (
  SELECT time, node, id,
         max(value) FILTER (metric = 'instructions') AS instructions,
         max(value) FILTER (metric = 'cycles') AS cycles,
         max(value) FILTER (metric = 'flop_count') AS flop_count
  FROM read_csv($1, header = true, auto_detect = false, columns = {
    time: 'INTEGER', node: 'VARCHAR', metric: 'VARCHAR', id: 'SMALLINT', value: 'BIGINT'})
  GROUP BY ALL),
derived AS (
  SELECT node, id, time - lag(time) OVER cpu AS seconds,
         (instructions - lag(instructions) OVER cpu) / (cycles - lag(cycles) OVER cpu) AS ipc,
         (flop_count - lag(flop_count) OVER cpu) / 1e9 / seconds AS flops
  FROM round WINDOW cpu AS (PARTITION BY node, id ORDER BY time)),
series AS (
  SELECT metric, median(value) AS median, min(value) AS least, max(value) AS most,
         sum(value * seconds) / sum(seconds) AS mean
  FROM (UNPIVOT derived ON ipc, flops INTO NAME metric VALUE value) GROUP BY metric, node, id)
SELECT metric, {median_avg: avg(median), median_stddev: stddev_samp(median),
                min_p10: quantile_cont(least, 0.1), max_p90: quantile_cont(most, 0.9),
                mean: avg(mean)}
FROM series GROUP BY metric
"""

duckdb.execute("SET enable_progress_bar = false")
metrics = dict(duckdb.execute(QUERY, [sys.argv[1]]).fetchall())
print(json.dumps({"version": duckdb.__version__, "metrics": metrics}))
