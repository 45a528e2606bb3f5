-- The portal answers many people through one login. In each transaction it takes the role
-- jobwarden_portal and says for whom, and the policies then hold it to that person's jobs.
CREATE FUNCTION viewer_name() RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN current_user = 'jobwarden_portal' THEN current_setting('jobwarden.viewer', true)
            ELSE CAST(current_user AS text) END;

-- A policy's subquery is planned for every statement, and a function's only when it is called.
CREATE FUNCTION login_sees_every_job() RETURNS boolean LANGUAGE sql STABLE
RETURN pg_has_role((SELECT relowner FROM pg_class WHERE oid = 'job'::regclass), 'USAGE')
    OR EXISTS (SELECT FROM pg_roles WHERE rolname IN ('jobwarden_worker', 'jobwarden_auditor')
                                      AND pg_has_role(oid, 'USAGE'));

CREATE FUNCTION viewers_projects() RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(SELECT project FROM project_leader WHERE user_name = viewer_name());

CREATE OR REPLACE FUNCTION sees_every_job() RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN current_user = 'jobwarden_portal'
  THEN coalesce(current_setting('jobwarden.sees_all', true) = 'on', false)
  ELSE login_sees_every_job() END;

CREATE POLICY viewers_grants ON project_leader FOR SELECT USING (user_name = (SELECT viewer_name()));
ALTER POLICY own_jobs ON job USING (
  user_name = (SELECT viewer_name()) OR (SELECT sees_every_job())
  OR project = ANY (CAST((SELECT viewers_projects()) AS text[])));
