#include "storage/store/project_leaders.hpp"

namespace jobwarden {
namespace {

constexpr const char* kLeadersLock = "project leaders";

bool change_leaders(SqlConnection& store, const std::string& sql, const ProjectLeader& leader) {
  SqlTransaction transaction(store, Access::write);
  store.lock(kLeadersLock);
  const bool changed = store.query(sql, leader.project, leader.user).count() > 0;
  transaction.commit();
  return changed;
}

}  // namespace

bool add_leader(SqlConnection& store, const ProjectLeader& leader) {
  return change_leaders(store, "INSERT INTO project_leader VALUES ($1, $2) ON CONFLICT DO NOTHING",
                        leader);
}

bool remove_leader(SqlConnection& store, const ProjectLeader& leader) {
  return change_leaders(store, "DELETE FROM project_leader WHERE project = $1 AND user_name = $2",
                        leader);
}

std::vector<ProjectLeader> project_leaders(SqlConnection& store) {
  auto rows = store.query("SELECT project, user_name FROM project_leader ORDER BY 1, 2");
  std::vector<ProjectLeader> leaders(rows.count());
  for (auto& [project, user] : leaders) rows.next(project, user);
  return leaders;
}

void copy_leaders(SqlConnection& store, SqlConnection& copy) {
  SqlTransaction transaction(copy, Access::write);
  // Before the store is read, so that an older list never replaces a newer one.
  copy.lock(kLeadersLock);
  std::vector<SqlRow> rows;
  for (const auto& [project, user] : project_leaders(store)) rows.push_back(sql_row(project, user));
  copy.query("DELETE FROM project_leader");
  copy.insert("project_leader", rows);
  transaction.commit();
}

}  // namespace jobwarden
