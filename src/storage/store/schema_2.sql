-- For SQLite and PostgreSQL alike: `jobs` sorts and tests by each statistic, as by the median.
CREATE INDEX metric_by_stddev ON metric_summary (metric, median_stddev, job_key);
CREATE INDEX metric_by_min ON metric_summary (metric, min_p10, job_key);
CREATE INDEX metric_by_max ON metric_summary (metric, max_p90, job_key);
CREATE INDEX metric_by_mean ON metric_summary (metric, mean, job_key);
CREATE INDEX metric_by_coverage ON metric_summary (metric, coverage, job_key);
