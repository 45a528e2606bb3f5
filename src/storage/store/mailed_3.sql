-- For SQLite and PostgreSQL alike: the jobs of which `notify` has told their owners. It does not
-- refer to `job`, whose rows are replaced whenever a job is computed again.
CREATE TABLE mailed_job (
  user_name TEXT NOT NULL,
  cluster TEXT NOT NULL,
  job_id TEXT NOT NULL,
  start_ns BIGINT NOT NULL,
  end_ns BIGINT NOT NULL,
  PRIMARY KEY (user_name, cluster, job_id, start_ns)
);
