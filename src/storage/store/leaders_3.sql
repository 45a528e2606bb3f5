-- For SQLite and PostgreSQL alike: who may read all the jobs of a project.
CREATE TABLE IF NOT EXISTS project_leader (
  project TEXT NOT NULL,
  user_name TEXT NOT NULL,
  PRIMARY KEY (user_name, project)
);
