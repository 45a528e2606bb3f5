-- Or row-level security would take a view's readers for its owner.
ALTER VIEW job_summaries SET (security_invoker);
ALTER VIEW job_findings SET (security_invoker);
ALTER VIEW job_nodes SET (security_invoker);
