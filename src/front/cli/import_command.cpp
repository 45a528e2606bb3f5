#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"
#include "front/cli/recorded_jobs.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/stored_jobs.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

std::string_view phrase(Saved saved) {
  if (saved == Saved::unchanged) return "was already in";
  if (saved == Saved::extended) return "was added to its record in";
  return saved == Saved::added ? "is now in" : "replaced its earlier record in";
}

/// --job-id may name one of a job's runs.
void identify_by_run(Store& store, Job& job) {
  for (const JobRow& row : store.list({.run = job.id, .limit = 1})) {
    job.id = row.job.id;
    job.cluster = row.job.cluster;
    job.run = row.job.run;
  }
}

}  // namespace

int import_command(const Settings& settings, const Operands& paths) {
  const auto location = or_throw(StoreLocation::resolve(settings.text("store")));
  const Saving how =
      settings.boolean("replace").value_or(false) ? Saving::replacing : Saving::adding;
  const auto known = open_store_with_runs(settings, settings.text("job-id"));
  const auto reports = aggregate_recordings(settings, paths, [&](Job& job) {
    if (known) identify_by_run(*known, job);
    return known ? known->target_of_import(job, how) : std::nullopt;
  });
  // Stored before anything is shown: `| head` must not end the import.
  std::string notices;
  std::size_t refused = 0;
  try {
    const auto store = location.open();
    for (const auto& report : reports.jobs) {
      try {
        notices +=
            notice(fmt::format("job {} {} {}", report.job.id, phrase(store->save(report, how)),
                               location.database().name()));
      } catch (const Refusal& refusal) {
        notices += notice(refusal.what());
        ++refused;
      }
    }
  } catch (const Failure&) {
    show_reports(settings, reports);
    throw;
  }
  if (refused < reports.jobs.size()) show_reports(settings, reports);
  print_error(notices);
  return refused == 0 ? 0 : 1;
}

}  // namespace jobwarden
