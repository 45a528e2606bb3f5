"""Prints the statistics of an nvidia-smi log as JSON. It may rely on a steady step."""

import json
import sys

import duckdb

QUERY = """
WITH row AS (
  SELECT time, gpu, celsius AS gpu_temperature, rtrim(percent, ' %')::DOUBLE AS gpu_utilization,
         rtrim(watts, ' W')::DOUBLE AS gpu_power,
         rtrim(mib, ' MiB')::DOUBLE * 1048576 / 1e9 AS gpu_memory_used
  FROM read_csv($1, header = true, auto_detect = false, timestampformat = '%Y/%m/%d %H:%M:%S.%g',
    columns = {time: 'TIMESTAMP', gpu: 'SMALLINT', celsius: 'DOUBLE', percent: 'VARCHAR',
               watts: 'VARCHAR', mib: 'VARCHAR'})),
series AS (
  SELECT metric, max(time) AS last, median(value) AS median, min(value) AS least,
         max(value) AS most, avg(value) AS mean
  FROM (UNPIVOT row ON COLUMNS('gpu_.*') INTO NAME metric VALUE value) GROUP BY metric, gpu)
SELECT metric, {median_avg: avg(median), median_stddev: stddev_samp(median),
                min_p10: quantile_cont(least, 0.1), max_p90: quantile_cont(most, 0.9),
                mean: avg(mean), last: max(last)::VARCHAR}
FROM series GROUP BY metric
"""

duckdb.execute("SET enable_progress_bar = false")
metrics = dict(duckdb.execute(QUERY, [sys.argv[1]]).fetchall())
print(json.dumps({"version": duckdb.__version__, "metrics": metrics}))
