-- What version 3 changes in the tables of agents and workers.

-- A BRIN index's summaries never shrink, so once new rows fill the pages of expired ones, every
-- expiry reads the whole table.
DROP INDEX sample_by_time, sample_receipt_by_arrival;
CREATE INDEX sample_by_time ON sample (time);
CREATE INDEX sample_receipt_by_arrival ON sample_receipt (arrived);
CREATE INDEX job_notice_by_arrival ON job_notice (arrived);

-- The GPU at each position of Slurm's list.
ALTER TABLE sample_layout ADD gpu_places TEXT[] NOT NULL DEFAULT '{}';
ALTER TABLE job_allocation ADD gpus_by_position BIGINT NOT NULL DEFAULT 0;

ALTER TABLE scheduled_job
  ADD cgroups TEXT[],  -- What agents may call its cgroup. NULL means its scheduler_id.
  ADD awaits_log BIGINT NOT NULL DEFAULT 0;  -- It has ended, and no scheduler's log has said so.
UPDATE scheduled_job SET awaits_log = 1 WHERE scheduled_key IN (
  SELECT scheduled_key FROM job
  WHERE state = 'unknown' AND end_ns > extract(epoch FROM now() - interval '7 days') * 1e9);
CREATE INDEX scheduled_job_awaiting_log ON scheduled_job (end_ns) WHERE awaits_log = 1;

-- The "boot/opening" of the samples that counted, if the node has a namesake. NULL means all.
ALTER TABLE job_share ADD sessions TEXT[];

-- The kinds of task for which some worker has the option.
CREATE TABLE delivery_offer (task TEXT PRIMARY KEY, renewed TIMESTAMPTZ NOT NULL DEFAULT now());

CREATE OR REPLACE VIEW job_samples WITH (security_barrier) AS
SELECT job.cluster, job.job_id, to_timestamp(job.start_ns / 1000000000) AS start_time,
       sample.time, sample.node, reading.metric, reading.id, reading.value
FROM job
JOIN scheduled_job USING (scheduled_key)
JOIN job_share USING (scheduled_key)
JOIN sample ON sample.node = job_share.node
  AND sample.time BETWEEN to_timestamp(job.start_ns / 1e9) AND to_timestamp(job.end_ns / 1e9)
  AND coalesce(sample.cluster = job.cluster, true)
  AND coalesce(sample.boot || '/' || sample.opening = ANY (sessions), true)
  AND coalesce(sample.scheduler_id = ANY (coalesce(cgroups, ARRAY[scheduled_job.scheduler_id])), true)
JOIN sample_layout USING (layout_key),
LATERAL (
  SELECT metric, id, coalesce(count + CASE WHEN count < 0 THEN 2::numeric ^ 64 ELSE 0 END,
                              levels[position - cardinality(counts)]::text::numeric) AS value
  FROM unnest(names, ids, counts) WITH ORDINALITY AS entry (metric, id, count, position)
) AS reading
WHERE (job.user_name = current_user OR (SELECT sees_every_job())
       OR job.project IN (SELECT project FROM project_leader WHERE user_name = current_user))
  AND CASE WHEN reading.metric LIKE 'gpu\_%' THEN gpus IS NULL OR reading.id = ANY (gpus)
           WHEN reading.id ~ '^\d+/\d+$'
             THEN cpus IS NULL OR substring(reading.id FROM '\d+$') = ANY (cpus)
           ELSE true END;

-- The statistics still count the rows that have gone. Only a plain index scan also marks their
-- entries, so that the next expiry need not visit their pages.
ALTER FUNCTION drop_samples SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off;
