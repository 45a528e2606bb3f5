-- docs/metrics.md's aggregation of ipc, rcv_data and mem_free, from the table `sample`.
WITH part AS (
  SELECT time, node, metric, id, value,
         CASE metric WHEN 'port_rcv_data' THEN 'rcv_data' ELSE 'ipc' END AS result,
         CASE metric WHEN 'port_rcv_data' THEN '' ELSE id END AS series
  FROM sample WHERE metric <> 'mem_free'),
size AS (
  SELECT result, node, series, count(DISTINCT (metric, id)) AS parts FROM part GROUP BY 1, 2, 3),

-- Counters are differenced for each part at the times that all of a series' parts have.
common AS (
  SELECT *, lag(time) OVER w AS since, lag(value) OVER w AS before, lead(value) OVER w AS next
  FROM (SELECT *, count(value) OVER (PARTITION BY result, node, series, time) AS known FROM part)
    AS counted JOIN size USING (result, node, series)
  WHERE known = parts WINDOW w AS (PARTITION BY node, metric, id ORDER BY time)),
plateau AS (
  SELECT *, count(*) FILTER (WHERE value <> before) OVER w AS plateau
  FROM common WINDOW w AS (PARTITION BY node, metric, id ORDER BY time)),
glitch AS (
  SELECT *, value < first_value(before) OVER w AND last_value(next) OVER w >= first_value(before) OVER w
            AS is_glitch
  FROM plateau WINDOW w AS (PARTITION BY node, metric, id, plateau ORDER BY time
                            ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)),
span AS (
  SELECT result, node, series, since, time,
         sum(value - before) FILTER (WHERE metric <> 'cycles') AS above,
         sum(value - before) FILTER (WHERE metric = 'cycles') AS cycles
  FROM (SELECT *, lag(is_glitch) OVER (PARTITION BY node, metric, id ORDER BY time) AS after_glitch
        FROM glitch) AS rise
  WHERE since >= :start AND time <= :end GROUP BY 1, 2, 3, 4, 5
  HAVING NOT bool_or(value < before OR coalesce(after_glitch, false))),

due AS (
  SELECT *, row_number() OVER w AS place, lag(time) OVER w AS earlier, lead(time) OVER w AS later,
         count(*) FILTER (WHERE time BETWEEN :start AND :end) OVER (PARTITION BY node) AS within_job
  FROM sample WHERE metric = 'mem_free' WINDOW w AS (PARTITION BY node ORDER BY time)),

-- How each series is spread over the job's time.
distance AS (
  SELECT *, row_number() OVER (w ORDER BY time) AS place, count(*) OVER w AS places,
         min(length) OVER w AS shortest
  FROM (SELECT result, node, series, time, time - since AS length FROM span
        UNION ALL
        SELECT metric, node, id, time, time - earlier FROM due
        WHERE earlier >= :start AND time <= :end) AS each_kind
  WINDOW w AS (PARTITION BY result, node, series)),
stretch AS (
  SELECT result, node, series, factor, array_agg(member.time) AS times,
         min(member.length) AS shortest, max(member.length) AS longest,
         min(max(member.length)) OVER (PARTITION BY result, node, series, factor) AS densest
  FROM distance first JOIN distance member USING (result, node, series),
       LATERAL (VALUES (1.75, least(greatest(first.places / 3, 4), 8)), (4, 3), (4, 2))
         AS evidence (factor, in_a_row)
  WHERE member.place - first.place BETWEEN 0 AND in_a_row - 1
    AND (in_a_row > 2 OR first.place IN (1, first.places - 1))
  GROUP BY result, node, series, factor, in_a_row, first.place HAVING count(*) = in_a_row),
wider_step AS (
  SELECT result, node, series, unnest(times) AS time FROM stretch
  WHERE shortest >= factor * densest AND longest <= 1.4 * shortest),
pace AS (
  SELECT result, node, series,
         (result, node, series) IN (SELECT result, node, series FROM wider_step) AS changes,
         CASE result WHEN 'mem_free'
           THEN bool_and(length <= 1.1 * shortest OR length > 1.5 * shortest)
                AND 3 * count(*) FILTER (WHERE length <= 1.1 * shortest) >= count(*)
           ELSE bool_and(length = shortest) END AS has_one_step
  FROM distance GROUP BY 1, 2, 3),

-- A gauge reading stands for the time halfway to its neighbours, gaps aside.
reach AS (
  SELECT node, time, value, sum(least(to_edge, CASE
           WHEN apart <= 1.5 * step OR (node, ending) IN (
                  SELECT node, time FROM wider_step WHERE result = 'mem_free') THEN apart / 2.0
           WHEN apart <= to_edge OR to_edge > 1.5 * step THEN step / 2.0
           ELSE to_edge END)) AS seconds
  FROM due,
       LATERAL (SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY near.later - near.time DESC) AS step
                FROM due near WHERE near.node = due.node AND near.place - due.place BETWEEN -5 AND 4
                  AND (within_job < 4 OR near.time >= :start AND near.later <= :end)) AS usual,
       LATERAL (VALUES (time - earlier, time - :start, time), (later - time, :end - time, later))
         AS side (apart, to_edge, ending)
  WHERE value >= 0 AND time BETWEEN :start AND :end GROUP BY 1, 2, 3),

bucket AS (
  SELECT result, node, series, sum(time - since) AS seconds,
         CASE result WHEN 'ipc' THEN sum(above)::float8 / nullif(sum(cycles), 0)::float8
                     ELSE sum(above)::float8 * 4 / sum(time - since) / 1e9 END AS value
  FROM span GROUP BY 1, 2, 3, coalesce(floor(((since + time) / 2.0 - :start) / :width), time)
  UNION ALL
  SELECT 'mem_free', node, '', sum(seconds),
         CASE WHEN bool_or(changes OR NOT has_one_step) THEN sum(value * seconds) / sum(seconds)
              ELSE avg(value) END::float8 / 1e9
  FROM reach LEFT JOIN (SELECT * FROM pace WHERE result = 'mem_free') AS its USING (node)
  GROUP BY node, coalesce(floor((time - :start)::numeric / :width), time)),
ranked AS (
  SELECT *, sum(seconds) OVER (w ORDER BY value) * 2 >= sum(seconds) OVER w AS is_upper,
         sum(seconds) OVER (w ORDER BY value DESC) * 2 >= sum(seconds) OVER w AS is_lower
  FROM bucket LEFT JOIN pace USING (result, node, series) WHERE value IS NOT NULL
  WINDOW w AS (PARTITION BY result, node, series)),
series AS (
  SELECT result, min(value), max(value),
         CASE WHEN changes
              THEN (min(value) FILTER (WHERE is_upper) + max(value) FILTER (WHERE is_lower)) / 2
              ELSE percentile_cont(0.5) WITHIN GROUP (ORDER BY value) END AS median,
         CASE WHEN changes OR NOT has_one_step THEN sum(value * seconds) / sum(seconds)
              ELSE avg(value) END AS mean
  FROM ranked GROUP BY result, node, series, changes, has_one_step)
SELECT coalesce(json_object_agg(result, figures), '{}') FROM (
  SELECT result, json_build_object(
    'series', count(*), 'median_avg', avg(median), 'median_stddev', stddev_samp(median),
    'min_p10', percentile_cont(0.1) WITHIN GROUP (ORDER BY min),
    'max_p90', percentile_cont(0.9) WITHIN GROUP (ORDER BY max), 'mean', avg(mean)) AS figures
  FROM series GROUP BY result) AS reduced;
