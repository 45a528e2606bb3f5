#pragma once

#include "storage/sql/sql.hpp"

/// The table `project_leader`. PostgreSQL's policies read it, and let a leader see a project's
/// jobs.
namespace jobwarden {

struct ProjectLeader {
  std::string project;
  std::string user;
};

/// Each is a transaction, and returns false if it changed nothing.
bool add_leader(SqlConnection& store, const ProjectLeader& leader);
bool remove_leader(SqlConnection& store, const ProjectLeader& leader);

/// By project, and then by name.
std::vector<ProjectLeader> project_leaders(SqlConnection& store);

/// Makes the grants of `copy` those of the store, in a transaction. The two may be one database.
void copy_leaders(SqlConnection& store, SqlConnection& copy);

}  // namespace jobwarden
