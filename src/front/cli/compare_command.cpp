#include <array>

#include "analysis/report/comparison.hpp"
#include "analysis/report/json.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {
namespace {

JobReport find_stored_job(const Settings& settings, const std::string& id) {
  auto runs = find_stored_runs(settings, id);
  note_newest_only(runs, id);
  return std::move(runs.front());
}

}  // namespace

int compare_command(const Settings& settings, const Operands& jobs) {
  std::vector<JobReport> reports;
  reports.reserve(jobs.size());
  for (const std::string& id : jobs) reports.push_back(find_stored_job(settings, id));
  const Comparison comparison = compare(reports);
  write_tables(settings, {.json = [&](const Write& write) { write(to_json(comparison)); },
                          .csv = [&](const Write& write) { write(comparison_csv(comparison)); },
                          .text = [&] { return comparison_text(comparison, settings.zone()); },
                          .json_readers = readers_of(reports)});
  return 0;
}

}  // namespace jobwarden
