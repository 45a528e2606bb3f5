-- Times and durations are nanoseconds; times count from 1970 UTC.
CREATE TABLE jobwarden_schema (version BIGINT NOT NULL);
INSERT INTO jobwarden_schema VALUES (0);

CREATE TABLE job (
  job_key BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  cluster TEXT NOT NULL,
  job_id TEXT NOT NULL,
  user_name TEXT,
  project TEXT,
  start_ns BIGINT NOT NULL,
  end_ns BIGINT NOT NULL,
  state TEXT NOT NULL,
  exit_code BIGINT,
  cpu_j DOUBLE PRECISION,
  gpu_j DOUBLE PRECISION,
  base_j DOUBLE PRECISION NOT NULL,
  guard_active BIGINT NOT NULL,
  guard_simulated BIGINT NOT NULL,
  pause_events BIGINT NOT NULL,
  paused_ns BIGINT NOT NULL,
  job_name TEXT,
  command TEXT,
  unacknowledged_kills BIGINT NOT NULL,
  pause_c DOUBLE PRECISION,
  resume_c DOUBLE PRECISION,
  critical_c DOUBLE PRECISION,
  nodes_held DOUBLE PRECISION,  -- Its shares of its nodes, added up.
  gpu_count BIGINT,
  shared BIGINT NOT NULL,
  cpu_percent DOUBLE PRECISION,
  gpu_percent DOUBLE PRECISION,
  rules_checked BIGINT NOT NULL,
  -- These three repeat other tables, so that lists and totals read only this one.
  node_count BIGINT NOT NULL,
  finding_count BIGINT NOT NULL,
  finding_rules TEXT NOT NULL,
  duration_s DOUBLE PRECISION GENERATED ALWAYS AS ((end_ns - start_ns) / 1e9) STORED,
  node_hours DOUBLE PRECISION GENERATED ALWAYS AS (nodes_held * (end_ns - start_ns) / 3.6e12) STORED,
  kwh DOUBLE PRECISION GENERATED ALWAYS AS ((cpu_j + base_j + coalesce(gpu_j, 0)) / 3.6e6) STORED,
  pauses DOUBLE PRECISION GENERATED ALWAYS AS (CASE WHEN guard_active = 1 THEN pause_events END) STORED,
  scheduled_key BIGINT  -- Set if a scheduler gave the job's times.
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
CREATE UNIQUE INDEX job_by_scheduled_key ON job (scheduled_key);

CREATE TABLE job_node (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  node TEXT NOT NULL,
  PRIMARY KEY (job_key, position)
);

CREATE TABLE metric_summary (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  metric TEXT NOT NULL,
  unit TEXT NOT NULL,
  json_unit TEXT NOT NULL,
  scope TEXT NOT NULL,
  series BIGINT NOT NULL,
  median_avg DOUBLE PRECISION NOT NULL,
  median_stddev DOUBLE PRECISION,
  min_p10 DOUBLE PRECISION NOT NULL,
  max_p90 DOUBLE PRECISION NOT NULL,
  mean DOUBLE PRECISION NOT NULL,
  coverage DOUBLE PRECISION NOT NULL,
  bucket_s DOUBLE PRECISION,
  PRIMARY KEY (job_key, position)
);
CREATE INDEX metric_by_median ON metric_summary (metric, median_avg, job_key);

CREATE TABLE unavailable_metric (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  metric TEXT NOT NULL,
  reason TEXT NOT NULL,
  PRIMARY KEY (job_key, metric)
);

CREATE TABLE guard_event (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  time_ns BIGINT NOT NULL,
  kind TEXT NOT NULL,
  temp_c DOUBLE PRECISION,
  node TEXT,
  PRIMARY KEY (job_key, position)
);

CREATE TABLE job_warning (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  message TEXT NOT NULL,
  PRIMARY KEY (job_key, position)
);

CREATE TABLE job_finding (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  rule TEXT NOT NULL,
  severity TEXT NOT NULL,
  message TEXT NOT NULL,
  action TEXT NOT NULL,
  evidence TEXT NOT NULL,   -- Lines of a number and its name.
  concerned TEXT NOT NULL,  -- Lines of a node or GPU.
  PRIMARY KEY (job_key, position)
);
CREATE INDEX finding_by_rule ON job_finding (rule, job_key);

CREATE TABLE job_plots (
  job_key BIGINT PRIMARY KEY REFERENCES job ON DELETE CASCADE,
  plots BYTEA NOT NULL
);

-- The relation that sites query. The tables above may change; this view only gains columns.
CREATE VIEW job_metrics WITH (security_invoker) AS
SELECT cluster, job_id,
       to_timestamp(start_ns / 1000000000) AS start_time,
       to_timestamp(end_ns / 1000000000) AS end_time,
       user_name, project, state, metric, unit, scope, series,
       median_avg, median_stddev, min_p10, max_p90, mean, coverage, bucket_s
FROM job JOIN metric_summary USING (job_key);

-- Everybody but the tables' owner, workers and auditors sees only the jobs that bear their name.
CREATE FUNCTION sees_every_job() RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'job'::regclass), 'USAGE')
    OR EXISTS (SELECT FROM pg_roles WHERE rolname IN ('jobwarden_worker', 'jobwarden_auditor')
                                      AND pg_has_role(oid, 'USAGE'));

ALTER TABLE job ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_jobs ON job USING (user_name = current_user OR (SELECT sees_every_job()));

-- The tables that hold parts of a report: those that refer to `job`.
CREATE VIEW report_part AS
SELECT conrelid::regclass AS name FROM pg_constraint WHERE confrelid = 'job'::regclass;

DO $$
DECLARE part regclass;
BEGIN
  FOR part IN SELECT name FROM report_part LOOP
    EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', part);
    EXECUTE format('CREATE POLICY own_jobs ON %1$s USING ((SELECT sees_every_job())'
                   ' OR EXISTS (SELECT FROM job WHERE job.job_key = %1$s.job_key))', part);
  END LOOP;
END $$;
