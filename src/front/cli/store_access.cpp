#include "front/cli/store_access.hpp"

#include "app/run/unfinished_runs.hpp"
#include "base/core/text.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {

StoredJobs recover_and_open(const Settings& settings, const std::optional<std::string>& id) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  return {location,
          recover_runs({settings.catalogue(), settings.rules(), log_line, &settings.node_types()},
                       location, id),
          log_line};
}

std::vector<JobReport> find_stored_runs(const Settings& settings, const std::string& id) {
  const JobFilter scope = job_scope_from(settings);
  return recover_and_open(settings, id == "last" ? std::nullopt : std::optional(id))
      .records_of(id, scope);
}

void note_newest_only(std::span<const JobReport> runs, const std::string& id) {
  if (runs.size() < 2) return;
  log_line(
      fmt::format("this is the newest of {} records with the id {}; `report` lists them, and a "
                  "run's name or --end TIME picks another",
                  runs.size(), excerpt(id)));
}

}  // namespace jobwarden
