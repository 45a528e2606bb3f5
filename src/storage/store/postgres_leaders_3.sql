-- A reader sees their own grants, and the jobs of those projects. The parts of a report follow `job`.
ALTER TABLE project_leader ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_grants ON project_leader USING (user_name = current_user OR (SELECT sees_every_job()));

ALTER POLICY own_jobs ON job USING (
  user_name = current_user OR (SELECT sees_every_job())
  OR project IN (SELECT project FROM project_leader WHERE user_name = current_user));
