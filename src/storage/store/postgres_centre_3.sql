ALTER TABLE job_device ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_jobs ON job_device USING ((SELECT sees_every_job())
  OR EXISTS (SELECT FROM job WHERE job.job_key = job_device.job_key));

CREATE VIEW dated_job WITH (security_invoker) AS
SELECT *, to_timestamp(start_ns / 1000000000) AS start_time,
       to_timestamp(end_ns / 1000000000) AS end_time,
       to_timestamp(submit_ns / 1000000000) AS submit_time
FROM job;

-- For `health`: the nodes that have had an agent, and when a hook and the backfill were last heard.
CREATE TABLE agent_node (node TEXT PRIMARY KEY);
INSERT INTO agent_node SELECT DISTINCT node FROM sample WHERE time > now() - interval '1 hour';
CREATE TABLE last_hook (cluster TEXT PRIMARY KEY, time TIMESTAMPTZ NOT NULL);
CREATE TABLE last_backfill (time TIMESTAMPTZ);
INSERT INTO last_backfill VALUES (NULL);
