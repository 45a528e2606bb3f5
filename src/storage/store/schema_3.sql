-- For SQLite and PostgreSQL alike.
ALTER TABLE job ADD COLUMN run TEXT;
ALTER TABLE job ADD COLUMN part_of TEXT;
ALTER TABLE job ADD COLUMN gpu_uuids TEXT NOT NULL DEFAULT '';  -- Words.
-- What totals count of a run's node and GPU figures, where other runs have the same. See
-- run_shares.cpp.
ALTER TABLE job ADD COLUMN node_part DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE job ADD COLUMN gpu_part DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE job ADD COLUMN saving_ns BIGINT;
ALTER TABLE job ADD COLUMN restarting_ns BIGINT;
ALTER TABLE job ADD COLUMN base_stated BIGINT NOT NULL DEFAULT 0;
-- As node_part and gpu_part, for the energy: power is not the same throughout a run.
ALTER TABLE job ADD COLUMN cpu_j_part DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE job ADD COLUMN gpu_j_part DOUBLE PRECISION NOT NULL DEFAULT 1;
ALTER TABLE job ADD COLUMN cause_kind TEXT;
ALTER TABLE job ADD COLUMN cause_text TEXT;
ALTER TABLE job ADD COLUMN cause_message TEXT;
ALTER TABLE job ADD COLUMN checkpoint_ns BIGINT;
ALTER TABLE job ADD COLUMN checkpoint_path TEXT;
ALTER TABLE job ADD COLUMN retries BIGINT NOT NULL DEFAULT 0;
ALTER TABLE job ADD COLUMN requeues BIGINT;
-- Lines of nanoseconds, the usual, lowest and mean watts, the GPU and perhaps its node.
ALTER TABLE job ADD COLUMN cappings TEXT NOT NULL DEFAULT '';
ALTER TABLE job ADD COLUMN unsaved_ns BIGINT;
-- Each KEY=VALUE between line feeds.
ALTER TABLE job ADD COLUMN tags TEXT NOT NULL DEFAULT '';
ALTER TABLE job ADD COLUMN held_as TEXT;
ALTER TABLE job ADD COLUMN steps DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN steps_done DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN steps_per_s DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN tokens DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN tokens_done DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN tokens_per_s DOUBLE PRECISION;
ALTER TABLE job ADD COLUMN last_loss DOUBLE PRECISION;
ALTER TABLE guard_event ADD COLUMN gpu TEXT;
ALTER TABLE guard_event ADD COLUMN sensor TEXT;
ALTER TABLE guard_event ADD COLUMN threshold_c DOUBLE PRECISION;
ALTER TABLE guard_event ADD COLUMN fault BIGINT;  -- An Xid, or another code of GpuFault's.

CREATE INDEX job_by_run ON job (run, start_ns) WHERE run IS NOT NULL;
CREATE INDEX job_with_tags ON job (start_ns) WHERE tags <> '';
CREATE INDEX run_by_end ON job (end_ns) WHERE run IS NOT NULL;
CREATE INDEX job_by_whole ON job (part_of, start_ns) WHERE part_of IS NOT NULL;
-- A whole name can be more than PostgreSQL's index takes.
DROP INDEX job_by_name;
CREATE INDEX job_by_name ON job (substr(job_name, 1, 256), start_ns);
DROP INDEX job_by_kwh;
-- Under row-level security PostgreSQL could not skip the jobs without a figure.
CREATE INDEX job_by_kwh ON job (coalesce(kwh, gpu_j / 3.6e6), start_ns)
  WHERE coalesce(kwh, gpu_j / 3.6e6) IS NOT NULL;
