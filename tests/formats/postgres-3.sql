SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.drop_samples(before timestamp with time zone) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $_$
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
END $_$;
CREATE FUNCTION public.forgettings_of(name text) RETURNS TABLE(forgotten_ns bigint, keeps_totals bigint)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
  SELECT forgotten_ns, keeps_totals FROM forgotten_user
  WHERE digest = sha256(convert_to(salt || name, 'UTF8')) ORDER BY keeps_totals, forgotten_ns;
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.job (
    job_key bigint NOT NULL,
    cluster text NOT NULL,
    job_id text NOT NULL,
    user_name text,
    project text,
    start_ns bigint NOT NULL,
    end_ns bigint NOT NULL,
    state text NOT NULL,
    exit_code bigint,
    cpu_j double precision,
    gpu_j double precision,
    base_j double precision NOT NULL,
    guard_active bigint NOT NULL,
    guard_simulated bigint NOT NULL,
    pause_events bigint NOT NULL,
    paused_ns bigint NOT NULL,
    job_name text,
    command text,
    unacknowledged_kills bigint NOT NULL,
    pause_c double precision,
    resume_c double precision,
    critical_c double precision,
    nodes_held double precision,
    gpu_count bigint,
    shared bigint NOT NULL,
    cpu_percent double precision,
    gpu_percent double precision,
    rules_checked bigint NOT NULL,
    node_count bigint NOT NULL,
    finding_count bigint NOT NULL,
    finding_rules text NOT NULL,
    duration_s double precision GENERATED ALWAYS AS ((((end_ns - start_ns))::numeric / '1000000000'::numeric)) STORED,
    node_hours double precision GENERATED ALWAYS AS (((nodes_held * ((end_ns - start_ns))::double precision) / ('3600000000000'::numeric)::double precision)) STORED,
    kwh double precision GENERATED ALWAYS AS ((((cpu_j + base_j) + COALESCE(gpu_j, (0)::double precision)) / ('3600000'::numeric)::double precision)) STORED,
    pauses double precision GENERATED ALWAYS AS (
CASE
    WHEN (guard_active = 1) THEN pause_events
    ELSE NULL::bigint
END) STORED,
    scheduled_key bigint,
    run text,
    part_of text,
    gpu_uuids text DEFAULT ''::text NOT NULL,
    node_part double precision DEFAULT 1 NOT NULL,
    gpu_part double precision DEFAULT 1 NOT NULL,
    saving_ns bigint,
    restarting_ns bigint,
    base_stated bigint DEFAULT 0 NOT NULL,
    cpu_j_part double precision DEFAULT 1 NOT NULL,
    gpu_j_part double precision DEFAULT 1 NOT NULL,
    cause_kind text,
    cause_text text,
    cause_message text,
    checkpoint_ns bigint,
    checkpoint_path text,
    retries bigint DEFAULT 0 NOT NULL,
    requeues bigint,
    cappings text DEFAULT ''::text NOT NULL,
    unsaved_ns bigint,
    tags text DEFAULT ''::text NOT NULL,
    held_as text,
    steps double precision,
    steps_done double precision,
    steps_per_s double precision,
    tokens double precision,
    tokens_done double precision,
    tokens_per_s double precision,
    last_loss double precision,
    scheduler text DEFAULT 'unknown'::text NOT NULL,
    partition_name text,
    submit_ns bigint,
    granted_ns bigint,
    asked_nodes bigint,
    asked_cpus bigint,
    asked_gpus bigint,
    asked_bytes double precision,
    asked_ns bigint,
    cpu_count bigint,
    node_type text,
    peak_cpus double precision,
    peak_gpus bigint,
    peak_bytes double precision,
    peak_node_bytes double precision,
    figures_from_ns bigint
);
CREATE FUNCTION public.login_sees_every_job() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN (pg_has_role((SELECT pg_class.relowner FROM pg_class WHERE (pg_class.oid = ('public.job'::regclass)::oid)), 'USAGE'::text) OR (EXISTS (SELECT FROM pg_roles WHERE ((pg_roles.rolname = ANY (ARRAY['jobwarden_worker'::name, 'jobwarden_auditor'::name])) AND pg_has_role(pg_roles.oid, 'USAGE'::text)))));
CREATE FUNCTION public.refresh_running_job(key bigint) RETURNS void
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
  INSERT INTO work_queue (task, scheduled_key)
  SELECT 'aggregate', scheduled_key FROM scheduled_job
  WHERE scheduled_key = key AND end_ns IS NULL
    AND NOT EXISTS (SELECT FROM work_queue WHERE scheduled_key = key AND task = 'aggregate');
$$;
CREATE FUNCTION public.retry_time(failures bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN (now() + make_interval(secs => (LEAST(((5 * failures) * failures), (3600)::bigint))::double precision));
CREATE FUNCTION public.sees_every_job() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN CASE WHEN (CURRENT_USER = 'jobwarden_portal'::name) THEN COALESCE((current_setting('jobwarden.sees_all'::text, true) = 'on'::text), false) ELSE public.login_sees_every_job() END;
CREATE FUNCTION public.viewer_name() RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN (CURRENT_USER = 'jobwarden_portal'::name) THEN current_setting('jobwarden.viewer'::text, true) ELSE (CURRENT_USER)::text END;
CREATE TABLE public.project_leader (
    project text NOT NULL,
    user_name text NOT NULL
);
CREATE FUNCTION public.viewers_projects() RETURNS text[]
    LANGUAGE sql STABLE
    RETURN ARRAY(SELECT project_leader.project FROM public.project_leader WHERE (project_leader.user_name = public.viewer_name()));
CREATE TABLE public.agent_node (
    node text NOT NULL
);
CREATE VIEW public.dated_job WITH (security_invoker='true') AS
 SELECT job.job_key,
    job.cluster,
    job.job_id,
    job.user_name,
    job.project,
    job.start_ns,
    job.end_ns,
    job.state,
    job.exit_code,
    job.cpu_j,
    job.gpu_j,
    job.base_j,
    job.guard_active,
    job.guard_simulated,
    job.pause_events,
    job.paused_ns,
    job.job_name,
    job.command,
    job.unacknowledged_kills,
    job.pause_c,
    job.resume_c,
    job.critical_c,
    job.nodes_held,
    job.gpu_count,
    job.shared,
    job.cpu_percent,
    job.gpu_percent,
    job.rules_checked,
    job.node_count,
    job.finding_count,
    job.finding_rules,
    job.duration_s,
    job.node_hours,
    job.kwh,
    job.pauses,
    job.scheduled_key,
    job.run,
    job.part_of,
    job.gpu_uuids,
    job.node_part,
    job.gpu_part,
    job.saving_ns,
    job.restarting_ns,
    job.base_stated,
    job.cpu_j_part,
    job.gpu_j_part,
    job.cause_kind,
    job.cause_text,
    job.cause_message,
    job.checkpoint_ns,
    job.checkpoint_path,
    job.retries,
    job.requeues,
    job.cappings,
    job.unsaved_ns,
    job.tags,
    job.held_as,
    job.steps,
    job.steps_done,
    job.steps_per_s,
    job.tokens,
    job.tokens_done,
    job.tokens_per_s,
    job.last_loss,
    job.scheduler,
    job.partition_name,
    job.submit_ns,
    job.granted_ns,
    job.asked_nodes,
    job.asked_cpus,
    job.asked_gpus,
    job.asked_bytes,
    job.asked_ns,
    job.cpu_count,
    job.node_type,
    job.peak_cpus,
    job.peak_gpus,
    job.peak_bytes,
    job.peak_node_bytes,
    job.figures_from_ns,
    to_timestamp(((job.start_ns / 1000000000))::double precision) AS start_time,
    to_timestamp(((job.end_ns / 1000000000))::double precision) AS end_time,
    to_timestamp(((job.submit_ns / 1000000000))::double precision) AS submit_time
   FROM public.job;
CREATE TABLE public.delivery_offer (
    task text NOT NULL,
    renewed timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.forgotten_user (
    salt text NOT NULL,
    digest bytea NOT NULL,
    forgotten_ns bigint NOT NULL,
    keeps_totals bigint NOT NULL
);
CREATE TABLE public.guard_event (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    time_ns bigint NOT NULL,
    kind text NOT NULL,
    temp_c double precision,
    node text,
    gpu text,
    sensor text,
    threshold_c double precision,
    fault bigint
);
CREATE TABLE public.job_accounting (
    cluster text NOT NULL,
    job_id text NOT NULL,
    start_time timestamp with time zone NOT NULL,
    end_time timestamp with time zone NOT NULL,
    user_name text,
    project text,
    state text NOT NULL,
    metric text NOT NULL,
    unit text NOT NULL,
    scope text NOT NULL,
    series bigint NOT NULL,
    median_avg double precision NOT NULL,
    median_stddev double precision,
    min_p10 double precision NOT NULL,
    max_p90 double precision NOT NULL,
    mean double precision NOT NULL,
    coverage double precision NOT NULL,
    bucket_s double precision,
    nodes bigint NOT NULL,
    accounting_key text NOT NULL
);
CREATE TABLE public.job_allocation (
    scheduled_key bigint NOT NULL,
    "position" bigint NOT NULL,
    node text NOT NULL,
    start_ns bigint NOT NULL,
    end_ns bigint NOT NULL,
    cpu_count bigint,
    gpus text[],
    gpus_by_position bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.job_device (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    node text NOT NULL,
    gpu text,
    heat_c double precision,
    clock_mhz double precision,
    pace double precision,
    faults bigint
);
CREATE TABLE public.job_finding (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    rule text NOT NULL,
    severity text NOT NULL,
    message text NOT NULL,
    action text NOT NULL,
    evidence text NOT NULL,
    concerned text NOT NULL
);
CREATE VIEW public.job_findings WITH (security_invoker='true') AS
 SELECT job.cluster,
    job.job_id,
    job.start_time,
    job.end_time,
    job.user_name,
    job.project,
    job.state,
    job_finding.rule,
    job_finding.severity,
    job_finding.message,
    job_finding.action
   FROM (public.dated_job job
     JOIN public.job_finding USING (job_key));
ALTER TABLE public.job ALTER COLUMN job_key ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.job_job_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.metric_summary (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    metric text NOT NULL,
    unit text NOT NULL,
    json_unit text NOT NULL,
    scope text NOT NULL,
    series bigint NOT NULL,
    median_avg double precision NOT NULL,
    median_stddev double precision,
    min_p10 double precision NOT NULL,
    max_p90 double precision NOT NULL,
    mean double precision NOT NULL,
    coverage double precision NOT NULL,
    bucket_s double precision,
    max double precision
);
CREATE VIEW public.job_metrics WITH (security_invoker='true') AS
 SELECT job.cluster,
    job.job_id,
    to_timestamp(((job.start_ns / 1000000000))::double precision) AS start_time,
    to_timestamp(((job.end_ns / 1000000000))::double precision) AS end_time,
    job.user_name,
    job.project,
    job.state,
    metric_summary.metric,
    metric_summary.unit,
    metric_summary.scope,
    metric_summary.series,
    metric_summary.median_avg,
    metric_summary.median_stddev,
    metric_summary.min_p10,
    metric_summary.max_p90,
    metric_summary.mean,
    metric_summary.coverage,
    metric_summary.bucket_s
   FROM (public.job
     JOIN public.metric_summary USING (job_key));
CREATE TABLE public.job_node (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    node text NOT NULL
);
CREATE VIEW public.job_nodes WITH (security_invoker='true') AS
 SELECT job.cluster,
    job.job_id,
    job.start_time,
    job.end_time,
    job.user_name,
    job.project,
    job.state,
    job_node.node,
    job_device.gpu,
    job_device.heat_c,
    job_device.clock_mhz,
    ((100)::double precision * job_device.pace) AS pace_percent,
    job_device.faults
   FROM ((public.dated_job job
     JOIN public.job_node USING (job_key))
     LEFT JOIN public.job_device ON (((job_device.job_key = job.job_key) AND (job_device.node = job_node.node))));
CREATE TABLE public.job_notice (
    digest bytea NOT NULL,
    cluster text NOT NULL,
    scheduler_id text NOT NULL,
    record bytea NOT NULL,
    "position" bigint NOT NULL,
    arrived timestamp with time zone DEFAULT now() NOT NULL,
    taken_in boolean DEFAULT false NOT NULL,
    failures bigint DEFAULT 0 NOT NULL,
    not_before timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.job_notice ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.job_notice_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.job_plots (
    job_key bigint NOT NULL,
    plots bytea NOT NULL
);
CREATE TABLE public.job_share (
    scheduled_key bigint NOT NULL,
    node text NOT NULL,
    cpus text[],
    gpus text[],
    sessions text[]
);
CREATE TABLE public.sample (
    "time" timestamp with time zone NOT NULL,
    monotonic_ns bigint NOT NULL,
    boot bigint NOT NULL,
    opening bigint NOT NULL,
    step_ns bigint NOT NULL,
    layout_key bigint NOT NULL,
    cluster text,
    node text NOT NULL,
    scheduler_id text,
    job_cpus text,
    counts bigint[] NOT NULL,
    levels double precision[] NOT NULL
)
WITH (toast_tuple_target='8160');
CREATE TABLE public.sample_layout (
    layout_key bigint NOT NULL,
    names text[] NOT NULL,
    ids text[] NOT NULL,
    ranges bigint[] NOT NULL,
    missing text[] NOT NULL,
    reasons text[] NOT NULL,
    notes text[] NOT NULL,
    node_cpus bigint NOT NULL,
    gpu_places text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.scheduled_job (
    scheduled_key bigint NOT NULL,
    accounting_key text DEFAULT gen_random_uuid() NOT NULL,
    cluster text NOT NULL,
    scheduler_id text NOT NULL,
    job_id text NOT NULL,
    start_ns bigint NOT NULL,
    end_ns bigint,
    record bytea,
    cgroups text[],
    awaits_log bigint DEFAULT 0 NOT NULL
);
CREATE VIEW public.job_samples WITH (security_barrier='true') AS
 SELECT job.cluster,
    job.job_id,
    to_timestamp(((job.start_ns / 1000000000))::double precision) AS start_time,
    sample."time",
    sample.node,
    reading.metric,
    reading.id,
    reading.value
   FROM ((((public.job
     JOIN public.scheduled_job USING (scheduled_key))
     JOIN public.job_share USING (scheduled_key))
     JOIN public.sample ON (((sample.node = job_share.node) AND ((sample."time" >= to_timestamp((((job.start_ns)::numeric / '1000000000'::numeric))::double precision)) AND (sample."time" <= to_timestamp((((job.end_ns)::numeric / '1000000000'::numeric))::double precision))) AND COALESCE((sample.cluster = job.cluster), true) AND COALESCE((((sample.boot || '/'::text) || sample.opening) = ANY (job_share.sessions)), true) AND COALESCE((sample.scheduler_id = ANY (COALESCE(scheduled_job.cgroups, ARRAY[scheduled_job.scheduler_id]))), true))))
     JOIN public.sample_layout USING (layout_key)),
    LATERAL ( SELECT entry.metric,
            entry.id,
            COALESCE(((entry.count)::numeric +
                CASE
                    WHEN (entry.count < 0) THEN ((2)::numeric ^ (64)::numeric)
                    ELSE (0)::numeric
                END), ((sample.levels[(entry."position" - cardinality(sample.counts))])::text)::numeric) AS value
           FROM UNNEST(sample_layout.names, sample_layout.ids, sample.counts) WITH ORDINALITY entry(metric, id, count, "position")) reading
  WHERE (((job.user_name = CURRENT_USER) OR ( SELECT public.sees_every_job() AS sees_every_job) OR (job.project IN ( SELECT project_leader.project
           FROM public.project_leader
          WHERE (project_leader.user_name = CURRENT_USER)))) AND
        CASE
            WHEN (reading.metric ~~ 'gpu\_%'::text) THEN ((job_share.gpus IS NULL) OR (reading.id = ANY (job_share.gpus)))
            WHEN (reading.id ~ '^\d+/\d+$'::text) THEN ((job_share.cpus IS NULL) OR ("substring"(reading.id, '\d+$'::text) = ANY (job_share.cpus)))
            ELSE true
        END);
CREATE VIEW public.job_summaries WITH (security_invoker='true') AS
 SELECT job.cluster,
    job.job_id,
    job.start_time,
    job.end_time,
    job.user_name,
    job.project,
    job.state,
    job.job_name,
    job.partition_name,
    job.node_type,
    job.exit_code,
    job.cause_kind AS cause,
    job.submit_time,
    job.duration_s,
    job.node_count AS nodes,
    job.cpu_count AS cpus,
    job.gpu_count AS gpus,
    (job.node_hours * job.node_part) AS node_hours,
    ((((job.cpu_count)::double precision * job.node_part) * job.duration_s) / (3600)::double precision) AS core_hours,
    (((
        CASE
            WHEN (job.node_part > (0)::double precision) THEN job.gpu_part
            ELSE (0)::double precision
        END * (job.gpu_count)::double precision) * job.duration_s) / (3600)::double precision) AS gpu_hours,
    job.cpu_percent,
    job.gpu_percent,
    job.cpu_j,
    job.gpu_j,
    job.asked_cpus AS requested_cpus,
    job.asked_gpus AS requested_gpus,
    (job.asked_bytes / ('1000000000'::numeric)::double precision) AS requested_memory_gb,
    ((job.asked_ns)::numeric / '1000000000'::numeric) AS requested_time_s,
    (job.peak_bytes / ('1000000000'::numeric)::double precision) AS peak_memory_gb,
    job.finding_count AS findings
   FROM public.dated_job job;
CREATE TABLE public.job_warning (
    job_key bigint NOT NULL,
    "position" bigint NOT NULL,
    message text NOT NULL
);
CREATE TABLE public.jobwarden_schema (
    version bigint NOT NULL
);
CREATE TABLE public.last_backfill (
    "time" timestamp with time zone
);
CREATE TABLE public.last_hook (
    cluster text NOT NULL,
    "time" timestamp with time zone NOT NULL
);
CREATE TABLE public.mailed_job (
    user_name text NOT NULL,
    cluster text NOT NULL,
    job_id text NOT NULL,
    start_ns bigint NOT NULL,
    end_ns bigint NOT NULL
);
CREATE TABLE public.published_file (
    scheduled_key bigint NOT NULL,
    user_name text NOT NULL,
    name text NOT NULL
);
CREATE VIEW public.report_part AS
 SELECT (pg_constraint.conrelid)::regclass AS name
   FROM pg_constraint
  WHERE (pg_constraint.confrelid = ('public.job'::regclass)::oid);
CREATE TABLE public.sample_arrival (
    node text NOT NULL,
    first_ns bigint NOT NULL,
    last_ns bigint NOT NULL
);
CREATE TABLE public.sample_expiry (
    gone_before timestamp with time zone NOT NULL
);
CREATE TABLE public.sample_loss (
    node text NOT NULL,
    first_time timestamp with time zone NOT NULL,
    last_time timestamp with time zone NOT NULL,
    samples bigint NOT NULL
);
CREATE TABLE public.sample_receipt (
    segment text NOT NULL,
    arrived timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.scheduled_job ALTER COLUMN scheduled_key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.scheduled_job_scheduled_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.unavailable_metric (
    job_key bigint NOT NULL,
    metric text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.work_queue (
    work_key bigint NOT NULL,
    task text NOT NULL,
    scheduled_key bigint NOT NULL,
    job_ended timestamp with time zone,
    queued timestamp with time zone DEFAULT now() NOT NULL,
    attempts bigint DEFAULT 0 NOT NULL,
    not_before timestamp with time zone DEFAULT now() NOT NULL,
    last_error text
);
ALTER TABLE public.work_queue ALTER COLUMN work_key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.work_queue_work_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public.guard_event VALUES
	(1, 0, 1798199468319642021, 'pause', 95, NULL, NULL, NULL, NULL, NULL),
	(1, 1, 1798199468859492536, 'resume', 60, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.job VALUES
	(1, 'local', '4711', 'root', 'demo', 1798199467867332133, 1798199469412175199, 'completed', 0, NULL, 1127.73543818, 679.73094904, 1, 0, 1, 535213526, 'train', NULL, 0, 90, 80, NULL, 2, 4, 0, 30, 46.5, 1, 2, 0, '', DEFAULT, DEFAULT, DEFAULT, DEFAULT, 1, NULL, NULL, '', 1, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, '', NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(2, 'local', '4709', 'root', NULL, 1798195860000000000, 1798196100000000000, 'completed', 0, 12480, NULL, 26400, 0, 0, 0, 0, NULL, NULL, 0, NULL, NULL, NULL, 0.5, 1, 1, 45.83333432674408, 12, 0, 1, 0, '', DEFAULT, DEFAULT, DEFAULT, DEFAULT, 2, NULL, NULL, '', 1, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, '', NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(3, 'local', '4710', 'root', NULL, 1798195860000000000, 1798196100000000000, 'completed', 0, 12480, NULL, 26400, 0, 0, 0, 0, NULL, NULL, 0, NULL, NULL, NULL, 0.5, 1, 1, 91.66666865348816, 88, 0, 1, 0, '', DEFAULT, DEFAULT, DEFAULT, DEFAULT, 3, NULL, NULL, '', 1, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, '', NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(4, 'local', '4708', 'root', NULL, 1798195860000000000, 1798197060000000000, 'completed', 0, NULL, NULL, 264000, 0, 0, 0, 0, NULL, NULL, 0, NULL, NULL, NULL, 1, 2, 0, NULL, 45.5, 5, 1, 1, 'idle_gpu', DEFAULT, DEFAULT, DEFAULT, DEFAULT, 4, NULL, NULL, '', 1, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, '', NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
	(5, 'local', '4714', 'root', NULL, 1798196580000000000, 1798199469889728968, 'running', NULL, NULL, NULL, 635775.74037296, 0, 0, 0, 0, NULL, NULL, 0, NULL, NULL, NULL, 1, 2, 0, NULL, NULL, 0, 1, 0, '', DEFAULT, DEFAULT, DEFAULT, DEFAULT, 5, NULL, NULL, '', 1, 1, NULL, NULL, 0, 1, 1, NULL, NULL, NULL, NULL, NULL, 0, NULL, '', NULL, '', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'unknown', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.job_accounting VALUES
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'mem_free', 'B', 'node', 2, 1610612736, 759250124.9940125, 1181116006.4, 2040109465.6, 1610612736, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'mem_dirty', 'B', 'node', 2, 4096, 0, 4096, 4096, 4096, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'cpu_usage_user', '%', 'node', 2, 25, 0, 25, 25, 25, 0.8098259477186274, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'cpu_usage_system', '%', 'node', 2, 5, 0, 5, 5, 5, 0.8098259477186274, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'rcv_data', 'B/s', 'node', 2, 17588701.83899533, 1693146.0362452476, 10489302.134888774, 25874993.476369396, 17948471.193958636, 0.8098259477186274, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'gpu_temperature', '°C', 'gpu', 4, 50.5, 10.96965511460289, 41, 95, 56.333333333333336, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'gpu_utilization', '%', 'gpu', 4, 46.5, 53.693575034635195, 0, 93, 46.5, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'gpu_power', 'W', 'gpu', 4, 182.5, 147.22431864335456, 55, 310, 182.5, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4711', '2026-12-25 11:51:07+00', '2026-12-25 11:51:09+00', 'root', 'demo', 'completed', 'gpu_memory_used', 'B', 'gpu', 4, 250000000, 288675134.59481287, 0, 500000000, 250000000, 0.9714692275415888, NULL, 2, '4fc5f240-fd52-4e28-b8a6-657b225348ee'),
	('local', '4709', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'ipc', '1', 'cpu', 2, 0.96, 0.4525483399593904, 0.671, 1.2730000000000001, 0.96, 1, NULL, 1, '08920e9a-e51f-40b9-aea8-94d3b78e928d'),
	('local', '4709', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'energy_sum', 'W', 'node', 1, 324, NULL, 321, 327, 324, 1, NULL, 1, '08920e9a-e51f-40b9-aea8-94d3b78e928d'),
	('local', '4709', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'mem_free', 'B', 'node', 1, 7753086421.75, NULL, 7506172843.5, 8000000000, 7753086421.75, 1, NULL, 1, '08920e9a-e51f-40b9-aea8-94d3b78e928d'),
	('local', '4709', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'gpu_utilization', '%', 'gpu', 1, 12, NULL, 10, 14, 12, 1, NULL, 1, '08920e9a-e51f-40b9-aea8-94d3b78e928d'),
	('local', '4710', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'ipc', '1', 'cpu', 2, 2.24, 0.4525483399593905, 1.891, 2.613, 2.24, 1, NULL, 1, 'eb683bd4-89ef-4783-98e8-f9b9cae79a63'),
	('local', '4710', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'energy_sum', 'W', 'node', 1, 324, NULL, 321, 327, 324, 1, NULL, 1, 'eb683bd4-89ef-4783-98e8-f9b9cae79a63'),
	('local', '4710', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'mem_free', 'B', 'node', 1, 7753086421.75, NULL, 7506172843.5, 8000000000, 7753086421.75, 1, NULL, 1, 'eb683bd4-89ef-4783-98e8-f9b9cae79a63'),
	('local', '4710', '2026-12-25 10:51:00+00', '2026-12-25 10:55:00+00', 'root', NULL, 'completed', 'gpu_utilization', '%', 'gpu', 1, 88, NULL, 86, 90, 88, 1, NULL, 1, 'eb683bd4-89ef-4783-98e8-f9b9cae79a63'),
	('local', '4708', '2026-12-25 10:51:00+00', '2026-12-25 11:11:00+00', 'root', NULL, 'completed', 'gpu_utilization', '%', 'gpu', 2, 45.5, 64.34671708797582, 9, 82.8, 45.5, 1, NULL, 1, '10c89622-e984-4363-9baf-3cc443ff9291');
INSERT INTO public.job_allocation VALUES
	(1, 0, 'n1', 1798199467867332133, 1798199469412175199, NULL, NULL, 0),
	(1, 1, 'n2', 1798199467867332133, 1798199469412175199, NULL, NULL, 0),
	(2, 0, 'n3', 1798195860000000000, 1798196100000000000, NULL, '{0}', 0),
	(3, 0, 'n3', 1798195860000000000, 1798196100000000000, NULL, '{1}', 0),
	(4, 0, 'n5', 1798195860000000000, 1798197060000000000, NULL, NULL, 0),
	(5, 0, 'n3', 1798196580000000000, 9223372036854775807, NULL, NULL, 0),
	(6, 0, 'n3', 1798196160000000000, 1798196340000000000, NULL, NULL, 0);
INSERT INTO public.job_finding VALUES
	(4, 0, 'idle_gpu', 'warning', '1 of 2 GPUs stood idle (GPU 1): 0 % utilization over 20 min 00 s.', 'Check that the program is set to use every GPU that it is given, or ask for fewer.', '2 gpus
1 idle_gpus
0 idle_percent
1200 observed_s
', 'GPU 1
');
INSERT INTO public.job_node VALUES
	(1, 0, 'n1'),
	(1, 1, 'n2'),
	(2, 0, 'n3'),
	(3, 0, 'n3'),
	(4, 0, 'n5'),
	(5, 0, 'n3');
INSERT INTO public.job_notice OVERRIDING SYSTEM VALUE VALUES
	('\xdf67d0b5d1014f5238a880bb29b7ba3e8fb9b721024c0d406f96b0a6990204f5', 'local', '4711', '\x894a575301054300000000056c6f63616c04343731310004726f6f74000000000001ecd5d2bbb89c9ffa1800000800026e31000001000000000001000000000080564001000000000000544000e9a62e49', 1, '2026-12-25 11:51:07.982747+00', true, 0, '2026-12-25 11:51:07.982747+00'),
	('\x4f461f1b16fd2e99848271582d6ef11ce5bb01e1abb42396ff109865bb00bafa', 'local', '4711', '\x894a575301055700000000056c6f63616c04343731310004726f6f74000000000001ecd5d2bbb89c9ffa1800000800026e3100000100010001a5a3f483ba9c9ffa1800010000000000c0574000000100000000008056400100000000000054400089edecb7', 2, '2026-12-25 11:51:08.369811+00', true, 0, '2026-12-25 11:51:08.369811+00'),
	('\x5311e9793125308a9e6b85e2a663af2b1ef535087abeb6ca947ed6a4b745bc3d', 'local', '4711', '\x894a575301055b00000000056c6f63616c04343731310004726f6f74000000000001ecd5d2bbb89c9ffa1800000800026e310000010001d6eb9aff0101b891aa85bc9c9ffa1801010000000000004e4000000100000000008056400100000000000054400053e5d6ba', 3, '2026-12-25 11:51:08.894989+00', true, 0, '2026-12-25 11:51:08.894989+00'),
	('\xc9f1b1416a0d7ff4aa17594eda7a46936d721af4e0681225f341d1ac8cf7fb17', 'local', '4711', '\x894a575301055000000000056c6f63616c04343731310004726f6f74000000000001ecd5d2bbb89c9ffa1801f8d8b6ffbd9c9ffa18000100026e310000010001d6eb9aff01000001000000000080564001000000000000544000b978fbef', 4, '2026-12-25 11:51:09.448333+00', true, 0, '2026-12-25 11:51:09.448333+00'),
	('\xb7ffb7936bbb8fb83f7fe68601d70de5c35ed9f9aaef9023e322ff8501b0585c', 'local', '4711', '\x894a575301054000000003056c6f63616c04343731310004726f6f740464656d6f05747261696e00066e5b312d325d0001a5bc9dacb89c9ffa18000008000000000000000000000000006e99d04e', 5, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x783c4b53991d8f835e196f71805c623dc719c738bdf59079b97a58073fb9e123', 'local', '4711', '\x894a575301052e00000003056c6f63616c0434373131000000000000000001df9aef8cbe9c9ffa1800010100000000000000000000000000b92531f0', 6, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x12dde0a1f38adbb647e10c92a8546c5cde15ffdc4d908291ba8cea4dc6b6a872', 'local', '4709', '\x894a575301053600000002056c6f63616c04343730390004726f6f74000000026e330001809083ffb7b39efa1800000800026e33000130000000000000000000c6347814', 7, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x95bf5f21ee91fcccb7a30de68218a165e50f8a9b5c616b19c91636b338695cf1', 'local', '4709', '\x894a575301053300000002056c6f63616c04343730390000000000026e3300000180d0f887b6ba9efa1800010100026e33000130000000000000000000e6f66ad5', 8, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x3ea534c90732a71ada13b6efeb795539ca6b9036d4819f1aa807cbe48d7019fb', 'local', '4710', '\x894a575301053600000002056c6f63616c04343731300004726f6f74000000026e330001809083ffb7b39efa1800000800026e330001310000000000000000007a2c8dc3', 9, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\xaab4e70e6cc1e6a90c2553604970cd7ec30a32a71eb64696b083ac3fcd7c9eda', 'local', '4710', '\x894a575301053300000002056c6f63616c04343731300000000000026e3300000180d0f887b6ba9efa1800010100026e33000131000000000000000000c11e8807', 10, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x69e77ae6f43ef73bb3b0d0413848463d8b782e2242e0196297323c230f075f2a', 'local', '4708', '\x894a575301053300000003056c6f63616c04343730380004726f6f74000000026e350001809083ffb7b39efa18000008000000000000000000000000001e4888a5', 11, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\xcfe5ad686787f3183054a34ab0ccb07c4e4aee08a606810476ba30799983fbe5', 'local', '4708', '\x894a575301052e00000003056c6f63616c043437303800000000000000000180d0ceabaed69efa18000101000000000000000000000000003e462ac6', 12, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\xab87c16f1809ec8cfb2f2cf8ff3f8ddd59de4a233ea1a522d446bf59637c90f1', 'local', '4714', '\x894a575301053300000003056c6f63616c04343731340004726f6f74000000026e33000180d0e399b2c89efa18000008000000000000000000000000002d579183', 13, '2026-12-25 11:51:09.818126+00', true, 0, '2026-12-25 11:51:09.818126+00'),
	('\x163444827ab7736285a7df5918b1ee51efbb97d21512f4660122073d65c69787', 'local', '4712', '\x894a575301053300000003056c6f63616c04343731320004726f6f74000000026e330001808096ca95bc9efa180000080000000000000000000000000031bcec37', 14, '2026-12-25 11:51:10.041165+00', true, 0, '2026-12-25 11:51:10.041165+00'),
	('\x5db684c27cc568afd6032e221df7bd80d3c2c00ab331007fa6881bf138772eb4', 'local', '4712', '\x894a575301052e00000003056c6f63616c04343731320000000000000000018090ee90b4c19efa1800010100000000000000000000000000c1a868d3', 15, '2026-12-25 11:51:10.041165+00', true, 0, '2026-12-25 11:51:10.041165+00'),
	('\xacb0c007467a8556656295583f9eb75ca961c61e6996eba595149ef05bf55595', 'local', '4713', '\x894a575301053300000003056c6f63616c04343731330004726f6f74000000026e3300018090ee90b4c19efa18000008000000000000000000000000005cfc0c64', 16, '2026-12-25 11:51:10.123543+00', false, 0, '2026-12-25 11:51:10.123543+00'),
	('\x8242842d360dbea499767cbb694fdc7f421e9f9e89ef93fa4021787c27524ea0', 'local', '4713', '\x894a575301052e00000003056c6f63616c043437313300000000000000000180a0c6d7d2c69efa18000101000000000000000000000000000ba7d044', 17, '2026-12-25 11:51:10.123543+00', false, 0, '2026-12-25 11:51:10.123543+00');
INSERT INTO public.job_plots VALUES
	(1, '\x01ad4a789c6360e0e5c84dcd8d4f2b4a4d65dac2d8b0419d6168818603124012e8f20543cee517a02e3f30e45cbe01e4724e50ba49c92c2aa904259c074a03ed2a1241c304590670f08fba9c6e00e272bee482d2f8d2e2c4f45420995a044a3d1fec5115feff2b37200ec40b1afe613a6ad4edb407d8dc2e804843c595c525a9b95853d171793a399104d07002d351a36ea73dc0e6768ea2e4b2f894c492446ca9e7f732297ce63d63bdc28147fa12e3367cd2113f587970cb729ce290c067f7977f921862587c3077055e1f3c60bd80cf89331867b1e3919ec0b4870d8ff1023f388cf0593ee73f515eb8b914af175eb1dec0e7853ea62ff8a41936b0e2939d83572fc3292c91c00b6a1325962566e62426e5801bd40f865ce36e02b4593aea72ba0188cbc10dea92fc92c41c50c269d018685791081a3e883380837fd4e5740310977365e527c503134f7e5125e316c673bb875af2870001842fe2733273334b807eb9756668fa853f1dd83c05b64a0b528b124b4a8b5259b6301e98a448be7907781b98c8d57b90fd2fbe7a9c80c577416d6f60d6e8a4c0f503021a9e435d3e879270e76f602157ef6a8ec9dc645bdc7005e47a70322a2dc9ccc9ac4a2cc9cccf0325a3bea11611071e422262a0dd412a80b4458121be6ec885f84150887382124f417e796a1130d95c383bd43cb1611134ff4e1f6a2e6fb80971f9836743cde50b3ae1a50eb4222e2d4e4d01269f73b7d506da6d24824d5340bdb3a15bea9cfb3de442fc0ba813c382516771e4192ab807842a18320ebdd838f01fe4648e3ca321ef03481c18007db0ab75a879a2ad8a01110943d80b18bd02e4acb1a465a8f9694e35036ade18e25e00a5ac0f9478c14e805c9daae477732f403287e1407b41519b6c4bc15e409f1564ca03252948f18504be57936d0dcdc00f4c3731e5190d61d723751d908ba83b432e7f3f41ae3986b41710f97b4efb50f3c2920a06d45276887a0100c806460d'),
	(2, '\x01ec07789c63606065ce2c4866dcc278e2963c0309e01b23ed543f2049350303576a5e6a517a657c71692ed023135e2892a2596170286660e0c84dcd8d4f2b4a4d05fae1dc6f75ac6aac2d49309024c596d6d450cc9b959f149f5c501a9f9c5f945a0cf4c835d252d5a001fce9404f949664e66456259664e6e701bdd2704201abd206a60626124c1e38e5004f4229d3'),
	(3, '\x01e407789c63606065ce2c4866dcc238a54981810430819176aafb4852cdc0c0959a975a945e195f5c9a0bf4c884178aa46856181c8a191838725373e3d38a5253817e38f75b1dab1a6b4b120c2449b1a5353514f366e527c5271794c627e717a516033d72ed973c09e60e1ec09f0ef4446949664e66556249667e1ed02b0d6bb1a72b79527c38108a010c2b2518'),
	(4, '\x01c807789c636060e44f2f288d2f2dc9ccc9ac4a2cc9cccf63dac2d8d0abc8c0c0a0a0c000017086bd3dbac86092dac2c830040130b4d70ec5d0c64c37acee01a10a868c43331ac08e37003a7e4b2bc8fd4c3071388391115d6430490100ca5023c7'),
	(5, '\x01a40c789c63606061ce2c4866dcc2d8d0a4c0c0c0d0f04e9e61a801aed4bcd4a2f4caf8e2d25ca03f26bc56048a7d68911b6867910c38725373e3d38a525381be38f1419d371d28b6ae4162a09d4522e04f2f288d2f2dc9ccc9ac4a2cc9cccf630226ad498a60a9867b432b52802e7fa3a0748f11c86c681a5af902e8f4e58aece640d68193432bd019311210ab7b40a8820130536c68666462032ae9a81968479204c0ee3704ba7f4e2b230328312dab1a6827910400eb9a3578');
INSERT INTO public.job_share VALUES
	(1, 'n1', NULL, NULL, NULL),
	(1, 'n2', NULL, NULL, NULL),
	(2, 'n3', '{0,1}', '{0}', NULL),
	(3, 'n3', '{2,3}', '{1}', NULL),
	(4, 'n5', NULL, NULL, NULL),
	(5, 'n3', NULL, NULL, NULL);
INSERT INTO public.job_warning VALUES
	(2, 0, 'the job had only part of n3: figures of scope node or socket are node-wide and include other jobs; cpu_j and base_j are its share'),
	(3, 0, 'the job had only part of n3: figures of scope node or socket are node-wide and include other jobs; cpu_j and base_j are its share'),
	(5, 0, 'cpu_j: power readings cover 2.1 % of the job; too little for a total');
INSERT INTO public.jobwarden_schema VALUES
	(3);
INSERT INTO public.last_backfill VALUES
	(NULL);
INSERT INTO public.metric_summary VALUES
	(1, 0, 'mem_free', 'B', 'GB', 'node', 2, 1610612736, 759250124.9940125, 1181116006.4, 2040109465.6, 1610612736, 0.9714692275415888, NULL, NULL),
	(1, 1, 'mem_dirty', 'B', 'GB', 'node', 2, 4096, 0, 4096, 4096, 4096, 0.9714692275415888, NULL, NULL),
	(1, 2, 'cpu_usage_user', '%', '%', 'node', 2, 25, 0, 25, 25, 25, 0.8098259477186274, NULL, NULL),
	(1, 3, 'cpu_usage_system', '%', '%', 'node', 2, 5, 0, 5, 5, 5, 0.8098259477186274, NULL, NULL),
	(1, 4, 'rcv_data', 'B/s', 'GB/s', 'node', 2, 17588701.83899533, 1693146.0362452476, 10489302.134888774, 25874993.476369396, 17948471.193958636, 0.8098259477186274, NULL, NULL),
	(1, 5, 'mem_available', 'B', 'GB', 'node', 2, 4294967296, 0, 4294967296, 4294967296, 4294967296, 0.9714692275415888, NULL, NULL),
	(1, 6, 'mem_total', 'B', 'GB', 'node', 2, 8589934592, 0, 8589934592, 8589934592, 8589934592, 0.9714692275415888, NULL, NULL),
	(1, 7, 'job_memory', 'B', 'GB', 'job', 1, 2000000000, NULL, 2000000000, 2000000000, 2000000000, 0.5, NULL, NULL),
	(1, 8, 'job_memory_limit', 'B', 'GB', 'job', 1, 3000000000, NULL, 3000000000, 3000000000, 3000000000, 0.5, NULL, NULL),
	(1, 9, 'gpu_temperature', '°C', '°C', 'gpu', 4, 50.5, 10.96965511460289, 41, 95, 56.333333333333336, 0.9714692275415888, NULL, NULL),
	(1, 10, 'gpu_utilization', '%', '%', 'gpu', 4, 46.5, 53.693575034635195, 0, 93, 46.5, 0.9714692275415888, NULL, NULL),
	(1, 11, 'gpu_power', 'W', 'W', 'gpu', 4, 182.5, 147.22431864335456, 55, 310, 182.5, 0.9714692275415888, NULL, NULL),
	(1, 12, 'gpu_memory_used', 'B', 'GB', 'gpu', 4, 250000000, 288675134.59481287, 0, 500000000, 250000000, 0.9714692275415888, NULL, NULL),
	(2, 0, 'ipc', '1', '1', 'cpu', 2, 0.96, 0.4525483399593904, 0.671, 1.2730000000000001, 0.96, 1, NULL, NULL),
	(2, 1, 'energy_sum', 'W', 'W', 'node', 1, 324, NULL, 321, 327, 324, 1, NULL, NULL),
	(2, 2, 'mem_free', 'B', 'GB', 'node', 1, 7753086421.75, NULL, 7506172843.5, 8000000000, 7753086421.75, 1, NULL, NULL),
	(2, 3, 'job_cpu_cores', '1', '1', 'job', 1, 0.9166666666666666, NULL, 0.9166666666666666, 0.9166666666666666, 0.9166666666666666, 1, NULL, NULL),
	(2, 4, 'gpu_utilization', '%', '%', 'gpu', 1, 12, NULL, 10, 14, 12, 1, NULL, NULL),
	(3, 0, 'ipc', '1', '1', 'cpu', 2, 2.24, 0.4525483399593905, 1.891, 2.613, 2.24, 1, NULL, NULL),
	(3, 1, 'energy_sum', 'W', 'W', 'node', 1, 324, NULL, 321, 327, 324, 1, NULL, NULL),
	(3, 2, 'mem_free', 'B', 'GB', 'node', 1, 7753086421.75, NULL, 7506172843.5, 8000000000, 7753086421.75, 1, NULL, NULL),
	(3, 3, 'job_cpu_cores', '1', '1', 'job', 1, 1.8333333333333333, NULL, 1.8333333333333333, 1.8333333333333333, 1.8333333333333333, 1, NULL, NULL),
	(3, 4, 'gpu_utilization', '%', '%', 'gpu', 1, 88, NULL, 86, 90, 88, 1, NULL, NULL),
	(4, 0, 'gpu_utilization', '%', '%', 'gpu', 2, 45.5, 64.34671708797582, 9, 82.8, 45.5, 1, NULL, NULL),
	(5, 0, 'ipc', '1', '1', 'cpu', 4, 2.125, 1.0973452814254347, 1.105, 3.145, 2.125, 0.020762037872436894, NULL, NULL),
	(5, 1, 'energy_sum', 'W', 'W', 'node', 1, 345, NULL, 345, 345, 345, 0.020762037872436894, NULL, NULL),
	(5, 2, 'mem_free', 'B', 'GB', 'node', 1, 6456790135.9375, NULL, 6395061741.375, 6518518530.5, 6456790135.9375, 0.03114305680865534, NULL, NULL),
	(5, 3, 'gpu_utilization', '%', '%', 'gpu', 2, 50, 38.890872965260115, 27.5, 72.5, 50, 0.03114305680865534, NULL, NULL);
INSERT INTO public.published_file VALUES
	(1, 'root', '4711-1798199467867.json'),
	(2, 'root', '4709-1798195860000.json'),
	(3, 'root', '4710-1798195860000.json'),
	(4, 'root', '4708-1798195860000.json');
INSERT INTO public.sample VALUES
	('2026-12-25 11:51:07.431877+00', 564480761435, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{50,10,200,4000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:07.46484+00', 564513725456, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{50,10,200,4000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:07.750773+00', 564799658562, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{350,70,1400,196000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:07.750104+00', 564798988668, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{400,80,1600,256000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:07.750584+00', 564799469037, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:08.00011+00', 565048994646, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{650,130,2600,676000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.000595+00', 565049480064, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:08.001035+00', 565049920519, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{600,120,2400,576000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.2501+00', 565298984223, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{925,185,3700,1369000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.250566+00', 565299450616, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:08.250106+00', 565298991957, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{875,175,3500,1225000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.501218+00', 565550103354, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{1150,230,4600,2116000}', '{2147483648,4096,4294967296,8589934592,95,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.501217+00', 565550101270, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{1200,240,4800,2304000}', '{1073741824,4096,4294967296,8589934592,95,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.50165+00', 565550535122, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:08.75183+00', 565800714434, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{1475,295,5900,3481000}', '{1073741824,4096,4294967296,8589934592,95,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:08.752263+00', 565801147886, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:08.750128+00', 565799013761, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{1425,285,5700,3136000}', '{2147483648,4096,4294967296,8589934592,95,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.000659+00', 566049544431, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{1675,335,6700,4489000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.000109+00', 566048993390, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{1725,345,6900,4761000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.000605+00', 566049489428, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:09.250095+00', 566298980772, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{1950,390,7800,6084000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.253158+00', 566302042553, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{2000,400,8000,6400000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.253622+00', 566302506452, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:09.501728+00', 566550612914, -6883746389433503530, 564480698657, 250000000, -6359047299836462524, NULL, 'n1', NULL, NULL, '{2250,450,9000,8100000}', '{1073741824,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 11:51:09.502138+00', 566551022951, -6883746389433503530, 564480698657, 250000000, 2865596572383791745, NULL, 'n1', '4711', '0-1', '{}', '{2000000000,3000000000}'),
	('2026-12-25 11:51:09.500111+00', 566548996408, -6883746389433503530, 564513665845, 250000000, -6359047299836462524, NULL, 'n2', NULL, NULL, '{2200,440,8800,7744000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}'),
	('2026-12-25 10:50:00+00', 5940000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{800000000000,800000000001,800000000002,-4611685218427387901,841000000000,1682000000000,2523000000000,3364000000000,48060000000}', '{8123456789.125,9,91}'),
	('2026-12-25 10:51:00+00', 6000000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{900000000000,900000000001,900000000002,-4611685118427387901,900000000000,1800000000000,2700000000000,3600000000000,54000000000}', '{8000000000,10,90}'),
	('2026-12-25 10:52:00+00', 6060000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1000000000000,1000000000001,1000000000002,-4611685018427387901,961000000000,1922000000000,2883000000000,3844000000000,60060000000}', '{7876543210.875,11,89}'),
	('2026-12-25 10:53:00+00', 6120000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1100000000000,1100000000001,1100000000002,-4611684918427387901,1024000000000,2048000000000,3072000000000,4096000000000,66240000000}', '{7753086421.75,12,88}'),
	('2026-12-25 10:54:00+00', 6180000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1200000000000,1200000000001,1200000000002,-4611684818427387901,1089000000000,2178000000000,3267000000000,4356000000000,72540000000}', '{7629629632.625,13,87}'),
	('2026-12-25 10:55:00+00', 6240000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1300000000000,1300000000001,1300000000002,-4611684718427387901,1156000000000,2312000000000,3468000000000,4624000000000,78960000000}', '{7506172843.5,14,86}'),
	('2026-12-25 10:56:00+00', 6300000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1400000000000,1400000000001,1400000000002,-4611684618427387901,1225000000000,2450000000000,3675000000000,4900000000000,85500000000}', '{7382716054.375,15,85}'),
	('2026-12-25 10:57:00+00', 6360000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1500000000000,1500000000001,1500000000002,-4611684518427387901,1296000000000,2592000000000,3888000000000,5184000000000,92160000000}', '{7259259265.25,16,84}'),
	('2026-12-25 10:58:00+00', 6420000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1600000000000,1600000000001,1600000000002,-4611684418427387901,1369000000000,2738000000000,4107000000000,5476000000000,98940000000}', '{7135802476.125,17,83}'),
	('2026-12-25 10:59:00+00', 6480000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1700000000000,1700000000001,1700000000002,-4611684318427387901,1444000000000,2888000000000,4332000000000,5776000000000,105840000000}', '{7012345687,18,82}'),
	('2026-12-25 11:00:00+00', 6540000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1800000000000,1800000000001,1800000000002,-4611684218427387901,1521000000000,3042000000000,4563000000000,6084000000000,112860000000}', '{6888888897.875,19,81}'),
	('2026-12-25 11:01:00+00', 6600000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{1900000000000,1900000000001,1900000000002,-4611684118427387901,1600000000000,3200000000000,4800000000000,6400000000000,120000000000}', '{6765432108.75,20,80}'),
	('2026-12-25 11:02:00+00', 6660000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{2000000000000,2000000000001,2000000000002,-4611684018427387901,1681000000000,3362000000000,5043000000000,6724000000000,127260000000}', '{6641975319.625,21,79}'),
	('2026-12-25 11:03:00+00', 6720000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{2100000000000,2100000000001,2100000000002,-4611683918427387901,1764000000000,3528000000000,5292000000000,7056000000000,134640000000}', '{6518518530.5,22,78}'),
	('2026-12-25 11:04:00+00', 6780000000000, 1, 1, 60000000000, 1, NULL, 'n3', NULL, NULL, '{2200000000000,2200000000001,2200000000002,-4611683818427387901,1849000000000,3698000000000,5547000000000,7396000000000,142140000000}', '{6395061741.375,23,77}'),
	('2026-12-25 10:51:00+00', 6000000000000, 1, 1, 60000000000, 2, NULL, 'n3', '4709', '0-1', '{0}', '{}'),
	('2026-12-25 10:52:00+00', 6060000000000, 1, 1, 60000000000, 2, NULL, 'n3', '4709', '0-1', '{55000000}', '{}'),
	('2026-12-25 10:53:00+00', 6120000000000, 1, 1, 60000000000, 2, NULL, 'n3', '4709', '0-1', '{110000000}', '{}'),
	('2026-12-25 10:54:00+00', 6180000000000, 1, 1, 60000000000, 2, NULL, 'n3', '4709', '0-1', '{165000000}', '{}'),
	('2026-12-25 10:55:00+00', 6240000000000, 1, 1, 60000000000, 2, NULL, 'n3', '4709', '0-1', '{220000000}', '{}'),
	('2026-12-25 10:51:00+00', 6000000000000, 1, 1, 60000000000, 3, NULL, 'n3', '4710', '2-3', '{0}', '{}'),
	('2026-12-25 10:52:00+00', 6060000000000, 1, 1, 60000000000, 3, NULL, 'n3', '4710', '2-3', '{110000000}', '{}'),
	('2026-12-25 10:53:00+00', 6120000000000, 1, 1, 60000000000, 3, NULL, 'n3', '4710', '2-3', '{220000000}', '{}'),
	('2026-12-25 10:54:00+00', 6180000000000, 1, 1, 60000000000, 3, NULL, 'n3', '4710', '2-3', '{330000000}', '{}'),
	('2026-12-25 10:55:00+00', 6240000000000, 1, 1, 60000000000, 3, NULL, 'n3', '4710', '2-3', '{440000000}', '{}'),
	('2026-12-25 10:50:00+00', 5940000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 10:51:00+00', 6000000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 10:52:00+00', 6060000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 10:53:00+00', 6120000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 10:54:00+00', 6180000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 10:55:00+00', 6240000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 10:56:00+00', 6300000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 10:57:00+00', 6360000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 10:58:00+00', 6420000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 10:59:00+00', 6480000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 11:00:00+00', 6540000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 11:01:00+00', 6600000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 11:02:00+00', 6660000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 11:03:00+00', 6720000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 11:04:00+00', 6780000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 11:05:00+00', 6840000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 11:06:00+00', 6900000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 11:07:00+00', 6960000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 11:08:00+00', 7020000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 11:09:00+00', 7080000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 11:10:00+00', 7140000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{91,0}'),
	('2026-12-25 11:11:00+00', 7200000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{92,0}'),
	('2026-12-25 11:12:00+00', 7260000000000, 1, 1, 60000000000, 4, NULL, 'n5', NULL, NULL, '{}', '{90,0}'),
	('2026-12-25 11:51:10.100828+00', 567149713151, -6883746389433503530, 567149656024, 1000000000000, -6359047299836462524, NULL, 'n4', NULL, NULL, '{2400,480,9600,9216000}', '{2147483648,4096,4294967296,8589934592,60,41,93,0,310,55,500000000,0}');
INSERT INTO public.sample_arrival VALUES
	('n4', 1798198370100828881, 1798200570100828881);
INSERT INTO public.sample_expiry VALUES
	('2026-11-25 11:51:10.055177+00');
INSERT INTO public.sample_layout VALUES
	(-6359047299836462524, '{cpu_ticks_user,cpu_ticks_system,cpu_ticks_total,port_rcv_data,mem_free,mem_dirty,mem_available,mem_total,gpu_temperature,gpu_temperature,gpu_utilization,gpu_utilization,gpu_power,gpu_power,gpu_memory_used,gpu_memory_used}', '{"","","","","","","","",0,1,0,1,0,1,0,1}', '{0,0,0,0}', '{cache_accesses,cache_refills,cycles,dram_lines,energy_uj,flop_count,gpu_memory_temperature,gpu_thermal_throttle,instructions,l3_accesses,l3_misses,port_xmit_data}', '{"the machine offers no CPU counters","the machine offers no CPU counters","the machine offers no CPU counters","no event table for this processor","no RAPL energy counter","no event table for this processor","the GPU does not report it","the GPU does not report it","the machine offers no CPU counters","no event table for this processor","no event table for this processor","no InfiniBand port has data counters"}', '{}', 2, '{}'),
	(2865596572383791745, '{job_memory,job_memory_limit}', '{"",""}', '{}', '{}', '{}', '{}', 2, '{}'),
	(1, '{cycles,cycles,cycles,cycles,instructions,instructions,instructions,instructions,energy_uj,mem_free,gpu_utilization,gpu_utilization}', '{0/0,0/1,0/2,0/3,0/0,0/1,0/2,0/3,0,"",0,1}', '{0,0,0,0,0,0,0,0,0}', '{}', '{}', '{}', 4, '{}'),
	(2, '{job_cpu_us}', '{""}', '{0}', '{}', '{}', '{}', 4, '{}'),
	(3, '{job_cpu_us}', '{""}', '{0}', '{}', '{}', '{}', 4, '{}'),
	(4, '{gpu_utilization,gpu_utilization}', '{0,1}', '{}', '{}', '{}', '{}', 4, '{}');
INSERT INTO public.sample_loss VALUES
	('n3', '2026-12-25 10:57:30+00', '2026-12-25 10:57:30+00', 1);
INSERT INTO public.sample_receipt VALUES
	('1798199467434334013-fc752a1f03dec9e2', '2026-12-25 11:51:07.593145+00'),
	('1798199467467366634-4bb1e36f4bf9fe75', '2026-12-25 11:51:07.597073+00'),
	('1798199467755749545-82592c2e006ce3ef', '2026-12-25 11:51:07.810182+00'),
	('1798199467751637167-69fe40b15492d333', '2026-12-25 11:51:07.836515+00'),
	('1798199467901338216-bc27f742c197ab1b', '2026-12-25 11:51:07.982747+00'),
	('1798199468001944048-188cd5ebbf771e36', '2026-12-25 11:51:08.04988+00'),
	('1798199468003395886-1c542e22d0d20af6', '2026-12-25 11:51:08.141618+00'),
	('1798199468252646830-2e326dc27e33a42f', '2026-12-25 11:51:08.281649+00'),
	('1798199468251603618-5aaf4dc1c7315660', '2026-12-25 11:51:08.291883+00'),
	('1798199468320529602-03e0cdccb9b3bd9d', '2026-12-25 11:51:08.369811+00'),
	('1798199468503218076-76a50313f2dfaac5', '2026-12-25 11:51:08.541453+00'),
	('1798199468502691630-aedca962ec363317', '2026-12-25 11:51:08.634053+00'),
	('1798199468753913584-01fec5de1494fd32', '2026-12-25 11:51:08.82466+00'),
	('1798199468752353494-4326afa3664b56cd', '2026-12-25 11:51:08.841384+00'),
	('1798199468860769596-f4939bb66460cb64', '2026-12-25 11:51:08.894989+00'),
	('1798199469002362998-e6ad1c1d955003b7', '2026-12-25 11:51:09.032641+00'),
	('1798199469001709235-fbae8c4510dffb00', '2026-12-25 11:51:09.088997+00'),
	('1798199469253852603-9f6d65d945ee7ee0', '2026-12-25 11:51:09.338128+00'),
	('1798199469259073455-256cf399a146cba7', '2026-12-25 11:51:09.353389+00'),
	('1798199469391165604-9816495f294b12a7', '2026-12-25 11:51:09.448333+00'),
	('1798199469503328960-98715cb7fe6df3ae', '2026-12-25 11:51:09.590529+00'),
	('1798199469501555149-81b7cc0b694a85fb', '2026-12-25 11:51:09.614733+00'),
	('1798199470103074625-871164374c5be345', '2026-12-25 11:51:10.125397+00');
INSERT INTO public.scheduled_job OVERRIDING SYSTEM VALUE VALUES
	(1, '4fc5f240-fd52-4e28-b8a6-657b225348ee', 'local', '4711', '4711', 1798199467867332133, 1798199469412175199, '\x894a575301058a00000003056c6f63616c0434373131043437313104726f6f740464656d6f05747261696e00066e5b312d325d0001a5bc9dacb89c9ffa1801df9aef8cbe9c9ffa1800010100000000010001d6eb9aff0102a5a3f483ba9c9ffa1800010000000000c0574000b891aa85bc9c9ffa1801010000000000004e4000000100000000008056400100000000000054400043b560ac', NULL, 0),
	(2, '08920e9a-e51f-40b9-aea8-94d3b78e928d', 'local', '4709', '4709', 1798195860000000000, 1798196100000000000, '\x894a575301054400000002056c6f63616c0434373039043437303904726f6f74000000026e330001809083ffb7b39efa180180d0f887b6ba9efa1800010100026e330001300000000000000000000ab42933', NULL, 0),
	(3, 'eb683bd4-89ef-4783-98e8-f9b9cae79a63', 'local', '4710', '4710', 1798195860000000000, 1798196100000000000, '\x894a575301054400000002056c6f63616c0434373130043437313004726f6f74000000026e330001809083ffb7b39efa180180d0f887b6ba9efa1800010100026e33000131000000000000000000453141a4', NULL, 0),
	(4, '10c89622-e984-4363-9baf-3cc443ff9291', 'local', '4708', '4708', 1798195860000000000, 1798197060000000000, '\x894a575301054100000003056c6f63616c0434373038043437303804726f6f74000000026e350001809083ffb7b39efa180180d0ceabaed69efa18000101000000000000000000000000009073542e', NULL, 0),
	(5, 'f77e97f9-9926-4e91-af4a-b3c9e5b1cda4', 'local', '4714', '4714', 1798196580000000000, NULL, '\x894a575301053700000003056c6f63616c0434373134043437313404726f6f74000000026e33000180d0e399b2c89efa1800000000000000000000000000000000b01fb2f7', NULL, 0),
	(6, '885b5f1e-efdd-4afc-a973-96cd9b720f44', 'local', '4712', '4712', 1798196160000000000, 1798196340000000000, '\x894a575301054100000003056c6f63616c0434373132043437313204726f6f74000000026e330001808096ca95bc9efa18018090ee90b4c19efa1800010100000000000000000000000000cb5f2556', NULL, 0);
INSERT INTO public.unavailable_metric VALUES
	(1, 'cache_miss_rate', 'the machine offers no CPU counters'),
	(1, 'cache_miss_ratio', 'the machine offers no CPU counters'),
	(1, 'cache_misses_per_instruction', 'the machine offers no CPU counters'),
	(1, 'energy_sum', 'no RAPL energy counter'),
	(1, 'flops', 'no event table for this processor'),
	(1, 'gpu_memory_temperature', 'the GPU does not report it'),
	(1, 'gpu_thermal_throttle', 'the GPU does not report it'),
	(1, 'ipc', 'the machine offers no CPU counters'),
	(1, 'l3_bandwidth', 'no event table for this processor'),
	(1, 'l3_miss_rate', 'no event table for this processor'),
	(1, 'l3_misses_per_instruction', 'the machine offers no CPU counters'),
	(1, 'mem_bandwidth', 'no event table for this processor'),
	(1, 'xmit_data', 'no InfiniBand port has data counters'),
	(2, 'cache_miss_rate', 'no readings in the input'),
	(2, 'cache_miss_ratio', 'no readings in the input'),
	(2, 'cpu_usage_system', 'no readings in the input'),
	(2, 'cpu_usage_user', 'no readings in the input'),
	(2, 'flops', 'no readings in the input'),
	(2, 'l3_bandwidth', 'no readings in the input'),
	(2, 'l3_miss_rate', 'no readings in the input'),
	(2, 'mem_bandwidth', 'no readings in the input'),
	(2, 'mem_dirty', 'no readings in the input'),
	(2, 'rcv_data', 'no readings in the input'),
	(2, 'xmit_data', 'no readings in the input'),
	(3, 'cache_miss_rate', 'no readings in the input'),
	(3, 'cache_miss_ratio', 'no readings in the input'),
	(3, 'cpu_usage_system', 'no readings in the input'),
	(3, 'cpu_usage_user', 'no readings in the input'),
	(3, 'flops', 'no readings in the input'),
	(3, 'l3_bandwidth', 'no readings in the input'),
	(3, 'l3_miss_rate', 'no readings in the input'),
	(3, 'mem_bandwidth', 'no readings in the input'),
	(3, 'mem_dirty', 'no readings in the input'),
	(3, 'rcv_data', 'no readings in the input'),
	(3, 'xmit_data', 'no readings in the input'),
	(4, 'cache_miss_rate', 'no readings in the input'),
	(4, 'cache_miss_ratio', 'no readings in the input'),
	(4, 'cpu_usage_system', 'no readings in the input'),
	(4, 'cpu_usage_user', 'no readings in the input'),
	(4, 'energy_sum', 'no readings in the input'),
	(4, 'flops', 'no readings in the input'),
	(4, 'ipc', 'no readings in the input'),
	(4, 'l3_bandwidth', 'no readings in the input'),
	(4, 'l3_miss_rate', 'no readings in the input'),
	(4, 'mem_bandwidth', 'no readings in the input'),
	(4, 'mem_dirty', 'no readings in the input'),
	(4, 'mem_free', 'no readings in the input'),
	(4, 'rcv_data', 'no readings in the input'),
	(4, 'xmit_data', 'no readings in the input'),
	(5, 'cache_miss_rate', 'no readings in the input'),
	(5, 'cache_miss_ratio', 'no readings in the input'),
	(5, 'cpu_usage_system', 'no readings in the input'),
	(5, 'cpu_usage_user', 'no readings in the input'),
	(5, 'flops', 'no readings in the input'),
	(5, 'l3_bandwidth', 'no readings in the input'),
	(5, 'l3_miss_rate', 'no readings in the input'),
	(5, 'mem_bandwidth', 'no readings in the input'),
	(5, 'mem_dirty', 'no readings in the input'),
	(5, 'rcv_data', 'no readings in the input'),
	(5, 'xmit_data', 'no readings in the input');
INSERT INTO public.work_queue OVERRIDING SYSTEM VALUE VALUES
	(10, 'comment', 1, '2026-12-25 11:51:09.412175+00', '2026-12-25 11:51:09.836456+00', 0, '2026-12-25 11:51:09.836456+00', NULL),
	(13, 'comment', 2, '2026-12-25 10:55:00+00', '2026-12-25 11:51:09.856867+00', 0, '2026-12-25 11:51:09.856867+00', NULL),
	(16, 'comment', 3, '2026-12-25 10:55:00+00', '2026-12-25 11:51:09.868152+00', 0, '2026-12-25 11:51:09.868152+00', NULL),
	(19, 'comment', 4, '2026-12-25 11:11:00+00', '2026-12-25 11:51:09.877977+00', 0, '2026-12-25 11:51:09.877977+00', NULL),
	(20, 'aggregate', 6, '2026-12-25 10:59:00+00', '2026-12-25 11:51:10.04524+00', 0, '2026-12-25 11:51:10.04524+00', NULL);
SELECT pg_catalog.setval('public.job_job_key_seq', 5, true);
SELECT pg_catalog.setval('public.job_notice_position_seq', 17, true);
SELECT pg_catalog.setval('public.scheduled_job_scheduled_key_seq', 6, true);
SELECT pg_catalog.setval('public.work_queue_work_key_seq', 20, true);
ALTER TABLE ONLY public.agent_node
    ADD CONSTRAINT agent_node_pkey PRIMARY KEY (node);
ALTER TABLE ONLY public.delivery_offer
    ADD CONSTRAINT delivery_offer_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.forgotten_user
    ADD CONSTRAINT forgotten_user_pkey PRIMARY KEY (salt);
ALTER TABLE ONLY public.guard_event
    ADD CONSTRAINT guard_event_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.job_accounting
    ADD CONSTRAINT job_accounting_pkey PRIMARY KEY (accounting_key, metric);
ALTER TABLE ONLY public.job_allocation
    ADD CONSTRAINT job_allocation_pkey PRIMARY KEY (scheduled_key, node);
ALTER TABLE ONLY public.job_device
    ADD CONSTRAINT job_device_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.job_finding
    ADD CONSTRAINT job_finding_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.job_node
    ADD CONSTRAINT job_node_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.job_notice
    ADD CONSTRAINT job_notice_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.job
    ADD CONSTRAINT job_pkey PRIMARY KEY (job_key);
ALTER TABLE ONLY public.job_plots
    ADD CONSTRAINT job_plots_pkey PRIMARY KEY (job_key);
ALTER TABLE ONLY public.job_share
    ADD CONSTRAINT job_share_pkey PRIMARY KEY (scheduled_key, node);
ALTER TABLE ONLY public.job_warning
    ADD CONSTRAINT job_warning_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.last_hook
    ADD CONSTRAINT last_hook_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.mailed_job
    ADD CONSTRAINT mailed_job_pkey PRIMARY KEY (user_name, cluster, job_id, start_ns);
ALTER TABLE ONLY public.metric_summary
    ADD CONSTRAINT metric_summary_pkey PRIMARY KEY (job_key, "position");
ALTER TABLE ONLY public.project_leader
    ADD CONSTRAINT project_leader_pkey PRIMARY KEY (user_name, project);
ALTER TABLE ONLY public.published_file
    ADD CONSTRAINT published_file_pkey PRIMARY KEY (scheduled_key);
ALTER TABLE ONLY public.sample_layout
    ADD CONSTRAINT sample_layout_pkey PRIMARY KEY (layout_key);
ALTER TABLE ONLY public.sample_receipt
    ADD CONSTRAINT sample_receipt_pkey PRIMARY KEY (segment);
ALTER TABLE ONLY public.scheduled_job
    ADD CONSTRAINT scheduled_job_pkey PRIMARY KEY (scheduled_key);
ALTER TABLE ONLY public.unavailable_metric
    ADD CONSTRAINT unavailable_metric_pkey PRIMARY KEY (job_key, metric);
ALTER TABLE ONLY public.work_queue
    ADD CONSTRAINT work_queue_pkey PRIMARY KEY (work_key);
CREATE INDEX finding_by_rule ON public.job_finding USING btree (rule, job_key);
CREATE INDEX job_accounting_by_id ON public.job_accounting USING btree (job_id, start_time);
CREATE INDEX job_accounting_by_start ON public.job_accounting USING btree (start_time);
CREATE INDEX job_allocation_by_node ON public.job_allocation USING btree (node, end_ns);
CREATE INDEX job_by_cluster ON public.job USING btree (cluster, start_ns);
CREATE INDEX job_by_core_hours ON public.job USING btree (((((cpu_count)::double precision * duration_s) / (3600)::double precision)), start_ns);
CREATE INDEX job_by_cpu_percent ON public.job USING btree (cpu_percent, start_ns);
CREATE INDEX job_by_duration ON public.job USING btree (duration_s, start_ns);
CREATE INDEX job_by_end ON public.job USING btree (end_ns, start_ns);
CREATE INDEX job_by_findings ON public.job USING btree (((finding_count)::double precision), start_ns);
CREATE INDEX job_by_gpu_hours ON public.job USING btree (((((gpu_count)::double precision * duration_s) / (3600)::double precision)), start_ns);
CREATE INDEX job_by_gpu_kwh ON public.job USING btree (((gpu_j / ('3600000'::numeric)::double precision)), start_ns);
CREATE INDEX job_by_gpu_percent ON public.job USING btree (gpu_percent, start_ns);
CREATE INDEX job_by_gpus ON public.job USING btree (((gpu_count)::double precision), start_ns);
CREATE INDEX job_by_id ON public.job USING btree (job_id, start_ns);
CREATE INDEX job_by_kwh ON public.job USING btree (COALESCE(kwh, (gpu_j / ('3600000'::numeric)::double precision)), start_ns) WHERE (COALESCE(kwh, (gpu_j / ('3600000'::numeric)::double precision)) IS NOT NULL);
CREATE INDEX job_by_name ON public.job USING btree (substr(job_name, 1, 256), start_ns);
CREATE INDEX job_by_node ON public.job_node USING btree (node, job_key);
CREATE INDEX job_by_node_hours ON public.job USING btree (node_hours, start_ns);
CREATE INDEX job_by_nodes ON public.job USING btree (((node_count)::double precision), start_ns);
CREATE INDEX job_by_partition ON public.job USING btree (partition_name, start_ns) WHERE (partition_name IS NOT NULL);
CREATE INDEX job_by_pauses ON public.job USING btree (pauses, start_ns);
CREATE INDEX job_by_project ON public.job USING btree (project, start_ns);
CREATE INDEX job_by_rules_checked ON public.job USING btree (((rules_checked)::double precision), start_ns);
CREATE INDEX job_by_run ON public.job USING btree (run, start_ns) WHERE (run IS NOT NULL);
CREATE UNIQUE INDEX job_by_scheduled_key ON public.job USING btree (scheduled_key);
CREATE INDEX job_by_start ON public.job USING btree (start_ns);
CREATE INDEX job_by_state ON public.job USING btree (state, start_ns);
CREATE INDEX job_by_user ON public.job USING btree (user_name, start_ns);
CREATE INDEX job_by_waste ON public.job USING btree ((
CASE
    WHEN (figures_from_ns IS NULL) THEN ((((gpu_count)::double precision * duration_s) * ((100)::double precision - gpu_percent)) / (360000)::double precision)
    ELSE NULL::double precision
END), start_ns);
CREATE INDEX job_by_whole ON public.job USING btree (part_of, start_ns) WHERE (part_of IS NOT NULL);
CREATE INDEX job_notice_by_arrival ON public.job_notice USING btree (arrived);
CREATE INDEX job_notice_by_job ON public.job_notice USING btree (cluster, scheduler_id);
CREATE INDEX job_notice_waiting ON public.job_notice USING btree ("position") WHERE (NOT taken_in);
CREATE INDEX job_with_tags ON public.job USING btree (start_ns) WHERE (tags <> ''::text);
CREATE INDEX metric_by_coverage ON public.metric_summary USING btree (metric, coverage, job_key);
CREATE INDEX metric_by_highest ON public.metric_summary USING btree (metric, max, job_key) WHERE (max IS NOT NULL);
CREATE INDEX metric_by_max ON public.metric_summary USING btree (metric, max_p90, job_key);
CREATE INDEX metric_by_mean ON public.metric_summary USING btree (metric, mean, job_key);
CREATE INDEX metric_by_median ON public.metric_summary USING btree (metric, median_avg, job_key);
CREATE INDEX metric_by_min ON public.metric_summary USING btree (metric, min_p10, job_key);
CREATE INDEX metric_by_stddev ON public.metric_summary USING btree (metric, median_stddev, job_key);
CREATE INDEX run_by_end ON public.job USING btree (end_ns) WHERE (run IS NOT NULL);
CREATE INDEX sample_by_node ON public.sample USING btree (node, "time");
CREATE INDEX sample_by_time ON public.sample USING btree ("time");
CREATE INDEX sample_loss_by_node ON public.sample_loss USING btree (node, last_time);
CREATE INDEX sample_receipt_by_arrival ON public.sample_receipt USING btree (arrived);
CREATE INDEX scheduled_job_awaiting_log ON public.scheduled_job USING btree (end_ns) WHERE (awaits_log = 1);
CREATE INDEX scheduled_job_by_id ON public.scheduled_job USING btree (cluster, scheduler_id);
CREATE INDEX scheduled_job_by_name ON public.scheduled_job USING btree (job_id);
CREATE INDEX scheduled_job_open ON public.scheduled_job USING btree (start_ns) WHERE (end_ns IS NULL);
CREATE INDEX work_queue_by_job ON public.work_queue USING btree (scheduled_key);
CREATE INDEX work_queue_in_order ON public.work_queue USING btree (task, attempts, work_key);
ALTER TABLE ONLY public.guard_event
    ADD CONSTRAINT guard_event_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_allocation
    ADD CONSTRAINT job_allocation_scheduled_key_fkey FOREIGN KEY (scheduled_key) REFERENCES public.scheduled_job(scheduled_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_device
    ADD CONSTRAINT job_device_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_finding
    ADD CONSTRAINT job_finding_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_node
    ADD CONSTRAINT job_node_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_plots
    ADD CONSTRAINT job_plots_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_share
    ADD CONSTRAINT job_share_scheduled_key_fkey FOREIGN KEY (scheduled_key) REFERENCES public.scheduled_job(scheduled_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_warning
    ADD CONSTRAINT job_warning_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.metric_summary
    ADD CONSTRAINT metric_summary_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.published_file
    ADD CONSTRAINT published_file_scheduled_key_fkey FOREIGN KEY (scheduled_key) REFERENCES public.scheduled_job(scheduled_key) ON DELETE CASCADE;
ALTER TABLE ONLY public.unavailable_metric
    ADD CONSTRAINT unavailable_metric_job_key_fkey FOREIGN KEY (job_key) REFERENCES public.job(job_key) ON DELETE CASCADE;
ALTER TABLE public.guard_event ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_accounting ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_device ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_finding ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_node ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_plots ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.job_warning ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.metric_summary ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_grants ON public.project_leader USING (((user_name = CURRENT_USER) OR ( SELECT public.sees_every_job() AS sees_every_job)));
CREATE POLICY own_jobs ON public.guard_event USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = guard_event.job_key)))));
CREATE POLICY own_jobs ON public.job USING (((user_name = ( SELECT public.viewer_name() AS viewer_name)) OR ( SELECT public.sees_every_job() AS sees_every_job) OR (project = ANY (( SELECT public.viewers_projects() AS viewers_projects)::text[]))));
CREATE POLICY own_jobs ON public.job_accounting USING (((user_name = CURRENT_USER) OR (EXISTS ( SELECT
   FROM pg_roles
  WHERE ((pg_roles.rolname = ANY (ARRAY['jobwarden_worker'::name, 'jobwarden_auditor'::name])) AND pg_has_role(pg_roles.oid, 'USAGE'::text))))));
CREATE POLICY own_jobs ON public.job_device USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = job_device.job_key)))));
CREATE POLICY own_jobs ON public.job_finding USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = job_finding.job_key)))));
CREATE POLICY own_jobs ON public.job_node USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = job_node.job_key)))));
CREATE POLICY own_jobs ON public.job_plots USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = job_plots.job_key)))));
CREATE POLICY own_jobs ON public.job_warning USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = job_warning.job_key)))));
CREATE POLICY own_jobs ON public.metric_summary USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = metric_summary.job_key)))));
CREATE POLICY own_jobs ON public.unavailable_metric USING ((( SELECT public.sees_every_job() AS sees_every_job) OR (EXISTS ( SELECT
   FROM public.job
  WHERE (job.job_key = unavailable_metric.job_key)))));
ALTER TABLE public.project_leader ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.unavailable_metric ENABLE ROW LEVEL SECURITY;
CREATE POLICY viewers_grants ON public.project_leader FOR SELECT USING ((user_name = ( SELECT public.viewer_name() AS viewer_name)));
