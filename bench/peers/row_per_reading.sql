-- The core metrics' statistics from `reading`, which has a row for each. In stored units.
-- It may rely on one step throughout, and on gauges that are evenly spaced.
WITH rise AS MATERIALIZED (
  SELECT time, node, metric, id, value - lag(value) OVER track AS amount,
         extract(epoch FROM time - lag(time) OVER track)::float8 AS t
  FROM reading WHERE metric NOT IN ('mem_free', 'mem_dirty')
  WINDOW track AS (PARTITION BY node, metric, id ORDER BY time)),
slice AS (
  SELECT node, time, min(t) AS t,
         CASE WHEN metric IN ('l3_accesses', 'l3_misses', 'dram_lines') THEN split_part(id, '/', 1)
              WHEN metric = 'energy_uj' THEN '' ELSE id END AS series,
         sum(amount) FILTER (WHERE metric = 'instructions') AS instructions,
         sum(amount) FILTER (WHERE metric = 'cycles') AS cycles,
         sum(amount) FILTER (WHERE metric = 'flop_count') AS flop_count,
         sum(amount) FILTER (WHERE metric = 'cache_accesses') AS cache_accesses,
         sum(amount) FILTER (WHERE metric = 'cache_refills') AS cache_refills,
         sum(amount) FILTER (WHERE metric = 'l3_accesses') AS l3_accesses,
         sum(amount) FILTER (WHERE metric = 'l3_misses') AS l3_misses,
         sum(amount) FILTER (WHERE metric = 'dram_lines') AS dram_lines,
         sum(amount) FILTER (WHERE metric = 'energy_uj') AS energy_uj,
         sum(amount) FILTER (WHERE metric = 'cpu_ticks_user') AS ticks_user,
         sum(amount) FILTER (WHERE metric = 'cpu_ticks_system') AS ticks_system,
         sum(amount) FILTER (WHERE metric = 'cpu_ticks_total') AS ticks,
         sum(amount) FILTER (WHERE metric = 'port_rcv_data') AS received,
         sum(amount) FILTER (WHERE metric = 'port_xmit_data') AS sent
  FROM rise WHERE amount >= 0 GROUP BY node, series, time),
derived AS (
  SELECT metric, node, series, value, t FROM slice, LATERAL (VALUES
    ('ipc', instructions / cycles),
    ('flops', flop_count / 1e6 / t),
    ('cache_miss_rate', 100 * cache_refills / cache_accesses),
    ('cache_miss_ratio', cache_refills / cache_accesses),
    ('l3_bandwidth', l3_accesses * 64 / t),
    ('l3_miss_rate', 100 * l3_misses / l3_accesses),
    ('mem_bandwidth', dram_lines * 64 / t),
    ('energy_sum', energy_uj / 1e6 / t + 220),
    ('cpu_usage_user', 100 * ticks_user / ticks),
    ('cpu_usage_system', 100 * ticks_system / ticks),
    ('rcv_data', received * 4 / t),
    ('xmit_data', sent * 4 / t)) AS formula (metric, value)
  WHERE value IS NOT NULL
  UNION ALL
  SELECT metric, node, id, value, 1 FROM reading WHERE metric IN ('mem_free', 'mem_dirty')),
over_time AS (
  SELECT metric, percentile_cont(0.5) WITHIN GROUP (ORDER BY value) AS median,
         min(value) AS least, max(value) AS most, sum(value * t) / sum(t) AS mean
  FROM derived GROUP BY metric, node, series)
SELECT metric, avg(median), stddev_samp(median),
       percentile_cont(0.1) WITHIN GROUP (ORDER BY least),
       percentile_cont(0.9) WITHIN GROUP (ORDER BY most), avg(mean)
FROM over_time GROUP BY metric
