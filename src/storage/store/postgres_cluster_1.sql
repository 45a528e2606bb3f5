-- What agents insert. A row of `sample` is all that a node read at one moment; its layout names
-- the values: first those of `counts`, then those of `levels`.
CREATE TABLE sample_layout (
  layout_key BIGINT PRIMARY KEY,  -- A hash of the rest.
  names TEXT[] NOT NULL,
  ids TEXT[] NOT NULL,
  ranges BIGINT[] NOT NULL,
  missing TEXT[] NOT NULL,
  reasons TEXT[] NOT NULL,
  notes TEXT[] NOT NULL,
  node_cpus BIGINT NOT NULL
);

CREATE TABLE sample (
  time TIMESTAMPTZ NOT NULL,
  monotonic_ns BIGINT NOT NULL,
  boot BIGINT NOT NULL,      -- A hash of the boot id.
  opening BIGINT NOT NULL,   -- Changes when the agent's own counters start anew.
  step_ns BIGINT NOT NULL,
  layout_key BIGINT NOT NULL,
  cluster TEXT,              -- NULL matches any.
  node TEXT NOT NULL,
  scheduler_id TEXT,         -- Set in the rows of one job's cgroup,
  job_cpus TEXT,             -- and so is its list of CPUs.
  counts BIGINT[] NOT NULL,  -- Unsigned.
  levels DOUBLE PRECISION[] NOT NULL
);
-- A row of a 128-CPU node then stays in its page, and no time goes into compressing it.
ALTER TABLE sample SET (toast_tuple_target = 8160);
CREATE INDEX sample_by_node ON sample (node, time);
CREATE INDEX sample_by_time ON sample USING brin (time);

-- A spool segment is inserted together with its receipt, so never twice.
CREATE TABLE sample_receipt (
  segment TEXT PRIMARY KEY,
  arrived TIMESTAMPTZ NOT NULL DEFAULT now()
);
CREATE INDEX sample_receipt_by_arrival ON sample_receipt USING brin (arrived);

-- Until a worker has looked for jobs that these samples came too late for.
CREATE TABLE sample_arrival (node TEXT NOT NULL, first_ns BIGINT NOT NULL, last_ns BIGINT NOT NULL);

CREATE TABLE sample_loss (
  node TEXT NOT NULL,
  first_time TIMESTAMPTZ NOT NULL,
  last_time TIMESTAMPTZ NOT NULL,
  samples BIGINT NOT NULL
);
CREATE INDEX sample_loss_by_node ON sample_loss (node, last_time);

-- What hooks, logs and `run` have said of jobs, as spool records.
CREATE TABLE job_notice (
  digest BYTEA PRIMARY KEY,
  cluster TEXT NOT NULL,
  scheduler_id TEXT NOT NULL,
  record BYTEA NOT NULL,
  position BIGINT GENERATED ALWAYS AS IDENTITY,
  arrived TIMESTAMPTZ NOT NULL DEFAULT now(),
  taken_in BOOLEAN NOT NULL DEFAULT false,
  failures BIGINT NOT NULL DEFAULT 0,
  not_before TIMESTAMPTZ NOT NULL DEFAULT now()
);
CREATE INDEX job_notice_by_job ON job_notice (cluster, scheduler_id);
CREATE INDEX job_notice_waiting ON job_notice (position) WHERE NOT taken_in;

-- What workers make of those: one row for each time that a job ran.
CREATE TABLE scheduled_job (
  scheduled_key BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  accounting_key TEXT NOT NULL DEFAULT gen_random_uuid(),
  cluster TEXT NOT NULL,
  scheduler_id TEXT NOT NULL,
  job_id TEXT NOT NULL,
  start_ns BIGINT NOT NULL,
  end_ns BIGINT,
  record BYTEA  -- NULL once it has turned out to be part of another row.
);
CREATE INDEX scheduled_job_by_name ON scheduled_job (job_id);
CREATE INDEX scheduled_job_by_id ON scheduled_job (cluster, scheduler_id);
CREATE INDEX scheduled_job_open ON scheduled_job (start_ns) WHERE end_ns IS NULL;

CREATE TABLE job_allocation (
  scheduled_key BIGINT NOT NULL REFERENCES scheduled_job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  node TEXT NOT NULL,
  start_ns BIGINT NOT NULL,
  end_ns BIGINT NOT NULL,  -- The largest number while the job runs.
  cpu_count BIGINT,
  gpus TEXT[],
  PRIMARY KEY (scheduled_key, node)
);
CREATE INDEX job_allocation_by_node ON job_allocation (node, end_ns);

-- The CPUs and GPUs whose readings counted for the job. NULL means all.
CREATE TABLE job_share (
  scheduled_key BIGINT NOT NULL REFERENCES scheduled_job ON DELETE CASCADE,
  node TEXT NOT NULL,
  cpus TEXT[],
  gpus TEXT[],
  PRIMARY KEY (scheduled_key, node)
);

-- So that a file can be removed when a correction gives the job another name.
CREATE TABLE published_file (
  scheduled_key BIGINT PRIMARY KEY REFERENCES scheduled_job ON DELETE CASCADE,
  user_name TEXT NOT NULL,
  name TEXT NOT NULL
);

CREATE TABLE work_queue (
  work_key BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  task TEXT NOT NULL,
  scheduled_key BIGINT NOT NULL,
  job_ended TIMESTAMPTZ,  -- If set, the task waits for the nodes' last samples.
  queued TIMESTAMPTZ NOT NULL DEFAULT now(),
  attempts BIGINT NOT NULL DEFAULT 0,
  not_before TIMESTAMPTZ NOT NULL DEFAULT now(),
  last_error TEXT
);
CREATE INDEX work_queue_in_order ON work_queue (task, attempts, work_key);
CREATE INDEX work_queue_by_job ON work_queue (scheduled_key);

CREATE FUNCTION retry_time(failures BIGINT) RETURNS TIMESTAMPTZ LANGUAGE sql STABLE
RETURN now() + make_interval(secs => least(5 * failures * failures, 3600));

CREATE TABLE sample_expiry (gone_before TIMESTAMPTZ NOT NULL);
INSERT INTO sample_expiry VALUES ('epoch');

-- Readers' only way to the samples, in the columns of the sample CSV.
CREATE VIEW job_samples WITH (security_barrier) AS
SELECT job.cluster, job.job_id, to_timestamp(job.start_ns / 1000000000) AS start_time,
       sample.time, sample.node, reading.metric, reading.id, reading.value
FROM job
JOIN scheduled_job USING (scheduled_key)
JOIN job_share USING (scheduled_key)
JOIN sample ON sample.node = job_share.node
  AND sample.time BETWEEN to_timestamp(job.start_ns / 1e9) AND to_timestamp(job.end_ns / 1e9)
  AND coalesce(sample.cluster = job.cluster, true)
  AND coalesce(sample.scheduler_id = scheduled_job.scheduler_id, true)
JOIN sample_layout USING (layout_key),
LATERAL (
  SELECT metric, id, coalesce(count + CASE WHEN count < 0 THEN 2::numeric ^ 64 ELSE 0 END,
                              levels[position - cardinality(counts)]::text::numeric) AS value
  FROM unnest(names, ids, counts) WITH ORDINALITY AS entry (metric, id, count, position)
) AS reading
WHERE (job.user_name = current_user OR (SELECT sees_every_job()))
  AND CASE WHEN reading.metric LIKE 'gpu\_%' THEN gpus IS NULL OR reading.id = ANY (gpus)
           WHEN reading.id ~ '^\d+/\d+$'
             THEN cpus IS NULL OR substring(reading.id FROM '\d+$') = ANY (cpus)
           ELSE true END;

-- These two act as the tables' owner, on the search path of the migration.
SELECT set_config('search_path', quote_ident(current_schema) || ', pg_temp', true);

-- Only a hypertable's owner may drop its chunks.
CREATE FUNCTION drop_samples(before TIMESTAMPTZ) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE extension regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'timescaledb');
BEGIN
  IF extension IS NOT NULL THEN
    IF EXISTS (SELECT FROM timescaledb_information.hypertables
               WHERE hypertable_schema = current_schema AND hypertable_name = 'sample') THEN
      EXECUTE format('SELECT %s.drop_chunks(''sample'', older_than => $1)', extension) USING before;
      RETURN;
    END IF;
  END IF;
  DELETE FROM sample WHERE time < before;
END $$;
REVOKE ALL ON FUNCTION drop_samples FROM PUBLIC;

-- Has a worker bring a running job's report up to date. It shows nothing, so anybody may ask.
CREATE FUNCTION refresh_running_job(key BIGINT) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path FROM CURRENT AS $$
  INSERT INTO work_queue (task, scheduled_key)
  SELECT 'aggregate', scheduled_key FROM scheduled_job
  WHERE scheduled_key = key AND end_ns IS NULL
    AND NOT EXISTS (SELECT FROM work_queue WHERE scheduled_key = key AND task = 'aggregate');
$$;
REVOKE ALL ON FUNCTION refresh_running_job FROM PUBLIC;
