-- Times and durations are nanoseconds; times count from 1970 UTC.
CREATE TABLE job (
  job_key INTEGER PRIMARY KEY,
  cluster TEXT NOT NULL,
  job_id TEXT NOT NULL,
  user_name TEXT,
  project TEXT,
  start_ns INTEGER NOT NULL,
  end_ns INTEGER NOT NULL,
  state TEXT NOT NULL,
  exit_code INTEGER,
  cpu_j REAL,
  gpu_j REAL,
  base_j REAL NOT NULL,
  guard_active INTEGER NOT NULL,
  guard_simulated INTEGER NOT NULL,
  pause_events INTEGER NOT NULL,
  paused_ns INTEGER NOT NULL,
  job_name TEXT,
  command TEXT,
  unacknowledged_kills INTEGER NOT NULL,
  pause_c REAL,
  resume_c REAL,
  critical_c REAL,
  nodes_held REAL,  -- Its shares of its nodes, added up.
  gpu_count INTEGER,
  shared INTEGER NOT NULL,
  cpu_percent REAL,
  gpu_percent REAL,
  rules_checked INTEGER NOT NULL,
  -- These three repeat other tables, so that lists and totals read only this one.
  node_count INTEGER NOT NULL,
  finding_count INTEGER NOT NULL,
  finding_rules TEXT NOT NULL,
  duration_s REAL GENERATED ALWAYS AS ((end_ns - start_ns) / 1e9),
  node_hours REAL GENERATED ALWAYS AS (nodes_held * (end_ns - start_ns) / 3.6e12),
  kwh REAL GENERATED ALWAYS AS ((cpu_j + base_j + coalesce(gpu_j, 0)) / 3.6e6),
  pauses REAL GENERATED ALWAYS AS (CASE WHEN guard_active = 1 THEN pause_events END),
  scheduled_key INTEGER  -- Set if a scheduler gave the job's times.
);
-- With start_ns, each serves a filter in the usual order, and a sort. See job_search.cpp.
CREATE INDEX job_by_id ON job (job_id, start_ns);
CREATE INDEX job_by_start ON job (start_ns);
CREATE INDEX job_by_end ON job (end_ns, start_ns);
CREATE INDEX job_by_name ON job (job_name, start_ns);
CREATE INDEX job_by_user ON job (user_name, start_ns);
CREATE INDEX job_by_project ON job (project, start_ns);
CREATE INDEX job_by_cluster ON job (cluster, start_ns);
CREATE INDEX job_by_state ON job (state, start_ns);
CREATE INDEX job_by_duration ON job (duration_s, start_ns);
CREATE INDEX job_by_nodes ON job (CAST(node_count AS DOUBLE PRECISION), start_ns);
CREATE INDEX job_by_gpus ON job (CAST(gpu_count AS DOUBLE PRECISION), start_ns);
CREATE INDEX job_by_node_hours ON job (node_hours, start_ns);
CREATE INDEX job_by_kwh ON job (kwh, start_ns);
CREATE INDEX job_by_cpu_percent ON job (cpu_percent, start_ns);
CREATE INDEX job_by_gpu_percent ON job (gpu_percent, start_ns);
CREATE INDEX job_by_pauses ON job (pauses, start_ns);
CREATE INDEX job_by_findings ON job (CAST(finding_count AS DOUBLE PRECISION), start_ns);
CREATE INDEX job_by_gpu_hours ON job ((gpu_count * duration_s / 3600), start_ns);
CREATE INDEX job_by_gpu_kwh ON job ((gpu_j / 3.6e6), start_ns);
CREATE INDEX job_by_rules_checked ON job (CAST(rules_checked AS DOUBLE PRECISION), start_ns);

CREATE TABLE job_node (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  position INTEGER NOT NULL,
  node TEXT NOT NULL,
  PRIMARY KEY (job_key, position)
) WITHOUT ROWID;

CREATE TABLE metric_summary (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  position INTEGER NOT NULL,
  metric TEXT NOT NULL,
  unit TEXT NOT NULL,
  json_unit TEXT NOT NULL,
  scope TEXT NOT NULL,
  series INTEGER NOT NULL,
  median_avg REAL NOT NULL,
  median_stddev REAL,
  min_p10 REAL NOT NULL,
  max_p90 REAL NOT NULL,
  mean REAL NOT NULL,
  coverage REAL NOT NULL,
  bucket_s REAL,
  PRIMARY KEY (job_key, position)
) WITHOUT ROWID;
CREATE INDEX metric_by_median ON metric_summary (metric, median_avg, job_key);

CREATE TABLE unavailable_metric (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  metric TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (job_key, metric)
) WITHOUT ROWID;

CREATE TABLE guard_event (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  position INTEGER NOT NULL,
  time_ns INTEGER NOT NULL,
  kind TEXT NOT NULL,
  temp_c REAL,
  node TEXT,
  PRIMARY KEY (job_key, position)
) WITHOUT ROWID;

CREATE TABLE job_warning (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  position INTEGER NOT NULL,
  message TEXT NOT NULL,
  PRIMARY KEY (job_key, position)
) WITHOUT ROWID;

CREATE TABLE job_finding (
  job_key INTEGER NOT NULL REFERENCES job ON DELETE CASCADE,
  position INTEGER NOT NULL,
  rule TEXT NOT NULL,
  severity TEXT NOT NULL,
  message TEXT NOT NULL,
  action TEXT NOT NULL,
  evidence TEXT NOT NULL,   -- Lines of a number and its name.
  concerned TEXT NOT NULL,  -- Lines of a node or GPU.
  PRIMARY KEY (job_key, position)
) WITHOUT ROWID;
CREATE INDEX finding_by_rule ON job_finding (rule, job_key);

CREATE TABLE job_plots (
  job_key INTEGER PRIMARY KEY REFERENCES job ON DELETE CASCADE,
  plots BLOB NOT NULL
);

-- The relation that sites query. The tables above may change; this view only gains columns.
CREATE VIEW job_metrics AS
SELECT cluster, job_id,
       strftime('%Y-%m-%dT%H:%M:%SZ', start_ns / 1000000000, 'unixepoch') AS start_time,
       strftime('%Y-%m-%dT%H:%M:%SZ', end_ns / 1000000000, 'unixepoch') AS end_time,
       user_name, project, state, metric, unit, scope, series,
       median_avg, median_stddev, min_p10, max_p90, mean, coverage, bucket_s
FROM job JOIN metric_summary USING (job_key);
