#include "analysis/report/layout.hpp"
#include "base/core/text.hpp"
#include "cluster/publish/accounting.hpp"
#include "front/cli/cluster_settings.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"
#include "storage/store/project_leaders.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

ProjectLeader leader_from(const Settings& settings, const std::string& name) {
  const auto project = settings.text_for_this_call("project");
  if (!project) throw Failure("give the project with --project");
  if (name.empty()) throw Failure("the leader's name is empty");
  return {*project, name};
}

}  // namespace

int access_grant_command(const Settings& settings, const Operands& name) {
  const ProjectLeader leader = leader_from(settings, name.front());
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const auto store = location.connect();
  add_leader(*store, leader);
  share_leaders(*store, accounting_from(settings));
  log_line(
      fmt::format("{} may read the jobs of {}", excerpt(leader.user), excerpt(leader.project)));
  if (store->integer("SELECT 1 FROM job WHERE project = $1 LIMIT 1", leader.project) == 0)
    log_line("no stored job has that project yet");
  if (location.database().is_postgres() &&
      store->integer("SELECT count(*) FROM pg_roles WHERE rolname = $1", leader.user) == 0)
    log_line("the server has no login of that name yet; give it the role jobwarden_reader");
  return 0;
}

int access_revoke_command(const Settings& settings, const Operands& name) {
  const ProjectLeader leader = leader_from(settings, name.front());
  const auto store = or_throw(StoreLocation::resolve(settings.text("store"))).connect_existing();
  const bool was_leader = store && remove_leader(*store, leader);
  if (store) share_leaders(*store, accounting_from(settings));
  // A mistyped name must not pass for a withdrawn grant.
  if (!was_leader) {
    throw Failure(ErrorKind::not_found, "{} has no grant for {}; `jobwarden access list` has them",
                  excerpt(leader.user), excerpt(leader.project));
  }
  log_line(fmt::format("{} may no longer read the jobs of {}", excerpt(leader.user),
                       excerpt(leader.project)));
  return 0;
}

int access_list_command(const Settings& settings, const Operands& /*none*/) {
  const auto store = or_throw(StoreLocation::resolve(settings.text("store"))).connect_existing();
  const auto wanted = settings.text_for_this_call("project");
  std::vector<TableRow> rows{{"project", "leader"}};
  for (const auto& [project, user] :
       store ? project_leaders(*store) : std::vector<ProjectLeader>()) {
    if (!wanted || wanted == project) rows.push_back({project, user});
  }
  or_throw(write_output("-", rows.size() > 1 ? format_table(rows, "ll") : "No grants.\n"));
  return 0;
}

}  // namespace jobwarden
