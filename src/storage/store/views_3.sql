-- For SQLite and PostgreSQL alike: relations that sites query, which only gain columns.
CREATE VIEW job_summaries AS
SELECT cluster, job_id, start_time, end_time, user_name, project, state, job_name,
       partition_name, node_type, exit_code, cause_kind AS cause, submit_time, duration_s,
       node_count AS nodes, cpu_count AS cpus, gpu_count AS gpus,
       node_hours * node_part AS node_hours,
       cpu_count * node_part * duration_s / 3600 AS core_hours,
       CASE WHEN node_part > 0 THEN gpu_part ELSE 0 END * gpu_count * duration_s / 3600 AS gpu_hours,
       cpu_percent, gpu_percent, cpu_j, gpu_j,
       asked_cpus AS requested_cpus, asked_gpus AS requested_gpus,
       asked_bytes / 1e9 AS requested_memory_gb, asked_ns / 1e9 AS requested_time_s,
       peak_bytes / 1e9 AS peak_memory_gb, finding_count AS findings
FROM dated_job AS job;

CREATE VIEW job_findings AS
SELECT cluster, job_id, start_time, end_time, user_name, project, state,
       rule, severity, message, action
FROM dated_job AS job JOIN job_finding USING (job_key);

CREATE VIEW job_nodes AS
SELECT cluster, job_id, start_time, end_time, user_name, project, state,
       job_node.node, gpu, heat_c, clock_mhz, 100 * pace AS pace_percent, faults
FROM dated_job AS job JOIN job_node USING (job_key)
LEFT JOIN job_device ON job_device.job_key = job.job_key AND job_device.node = job_node.node;
