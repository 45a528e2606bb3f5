-- Run at every migration. A database of one person's needs none of the roles.
DO $$
DECLARE
  reports text := (SELECT 'job, ' || string_agg(name::text, ', ') FROM report_part);
  wanted record;
BEGIN
  -- Anybody may call a new function, and so one that was restored without its privileges.
  REVOKE ALL ON FUNCTION drop_samples, refresh_running_job, forgettings_of FROM PUBLIC;
  FOR wanted IN VALUES
    ('{agent, worker, reader, auditor, portal}'::text[], 'USAGE ON SCHEMA ' || quote_ident(current_schema)),
    ('{agent, worker, reader, auditor, portal}', 'SELECT ON jobwarden_schema'),
    ('{agent, worker}', 'INSERT ON sample, sample_layout, sample_receipt, sample_arrival, sample_loss'),
    ('{agent, worker}', 'INSERT (digest, cluster, scheduler_id, record) ON job_notice'),
    ('{agent}', 'SELECT (layout_key) ON sample_layout'),
    ('{worker, reader, auditor, portal}', 'SELECT ON project_leader, ' || reports),
    ('{worker, reader, auditor}', 'SELECT ON job_metrics, job_samples, dated_job, job_summaries,'
                                  ' job_findings, job_nodes'),
    ('{worker, reader, auditor, portal}', 'EXECUTE ON FUNCTION refresh_running_job'),
    ('{worker, auditor, portal}', 'SELECT ON sample, sample_layout, sample_loss, sample_arrival,'
                                  ' work_queue, scheduled_job, job_allocation, agent_node,'
                                  ' last_hook, last_backfill'),
    ('{auditor, portal}', 'SELECT (position, arrived, taken_in) ON job_notice'),
    ('{worker}', 'SELECT, INSERT, UPDATE, DELETE ON sample_receipt, sample_arrival, sample_loss,'
                 ' sample_expiry, job_notice, scheduled_job, job_allocation, job_share, work_queue,'
                 ' published_file, delivery_offer, '
                 || reports),
    ('{agent, worker}', 'UPDATE ON last_backfill'),
    ('{worker}', 'INSERT, UPDATE ON agent_node, last_hook'),
    ('{worker}', 'INSERT, DELETE ON project_leader, mailed_job'),
    ('{worker, auditor}', 'SELECT ON mailed_job'),
    ('{worker}', 'INSERT ON forgotten_user'),
    ('{agent, worker}', 'EXECUTE ON FUNCTION forgettings_of'),
    ('{worker}', 'EXECUTE ON FUNCTION drop_samples')
  LOOP
    EXECUTE (SELECT coalesce(string_agg(format('GRANT %s TO %I;', wanted.column2, rolname), ''), '')
             FROM pg_roles, unnest(wanted.column1) AS kind WHERE rolname = 'jobwarden_' || kind);
  END LOOP;
END $$;
