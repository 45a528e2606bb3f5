-- For SQLite and PostgreSQL alike: what a job asked for and used, and how its nodes and GPUs did.
ALTER TABLE job ADD COLUMN scheduler TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE job ADD COLUMN partition_name TEXT;
ALTER TABLE job ADD COLUMN submit_ns BIGINT;
ALTER TABLE job ADD COLUMN granted_ns BIGINT;
ALTER TABLE job ADD COLUMN asked_nodes BIGINT;
ALTER TABLE job ADD COLUMN asked_cpus BIGINT;
ALTER TABLE job ADD COLUMN asked_gpus BIGINT;
ALTER TABLE job ADD COLUMN asked_bytes DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN asked_ns BIGINT;
ALTER TABLE job ADD COLUMN cpu_count BIGINT;
ALTER TABLE job ADD COLUMN node_type TEXT;
ALTER TABLE job ADD COLUMN peak_cpus DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN peak_gpus BIGINT;
ALTER TABLE job ADD COLUMN peak_bytes DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN peak_node_bytes DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN figures_from_ns BIGINT;
CREATE INDEX job_by_partition ON job (partition_name, start_ns) WHERE partition_name IS NOT NULL;
CREATE INDEX job_by_core_hours ON job ((cpu_count * duration_s / 3600), start_ns);
CREATE INDEX job_by_waste ON job (
  (CASE WHEN figures_from_ns IS NULL THEN gpu_count * duration_s * (100 - gpu_percent) / 360000 END),
  start_ns);
CREATE INDEX job_by_node ON job_node (node, job_key);

ALTER TABLE metric_summary ADD COLUMN max DOUBLE PRECISION;
CREATE INDEX metric_by_highest ON metric_summary (metric, max, job_key) WHERE max IS NOT NULL;

CREATE TABLE job_device (
  job_key BIGINT NOT NULL REFERENCES job ON DELETE CASCADE,
  position BIGINT NOT NULL,
  node TEXT NOT NULL,
  gpu TEXT,
  heat_c DOUBLE PRECISION,
  clock_mhz DOUBLE PRECISION,
  pace DOUBLE PRECISION,
  faults BIGINT,
  PRIMARY KEY (job_key, position)
);
