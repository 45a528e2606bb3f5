#include "app/run/run_results.hpp"

#include "analysis/report/json.hpp"
#include "app/run/run_record.hpp"
#include "base/os/background.hpp"

namespace jobwarden {
namespace {

std::string write_json(const JobReport& report, const RunDestinations& destinations) {
  if (destinations.json) {
    or_throw(write_output(*destinations.json, to_json(report), readers_of({&report, 1})));
    return *destinations.json;
  }
  const Path path = or_throw(destinations.store).json(report.job);
  or_throw(make_private_folder(path.parent_path()));
  or_throw(write_file_atomically(path, to_json(report), Readers::owner));
  return path;
}

/// Returns what the user should know of it, if anything.
std::string store_job(JobReport report, const RunDestinations& destinations) {
  const StoreLocation location = or_throw(destinations.store);
  expire_spools(location.spool_folder(), destinations.retention);
  if (destinations.cluster_stores_it) return "";
  const std::string id = report.job.id;
  save_run(location, *location.open(), report, destinations.step_id);
  if (report.job.id == id) return "";
  return "another step ran at the same time, so this one is stored as " + report.job.id;
}

}  // namespace

bool deliver(const JobReport& report, const RunDestinations& destinations,
             const RunAudience& audience) {
  const Duration deadline = monotonic_now() + kFilePatience;
  audience.show(report);
  auto storing = in_background([=] { return store_job(report, destinations); });
  auto writing = in_background([=] { return write_json(report, destinations); });
  if (const auto path = result_within(writing, kFilePatience); !path) {
    audience.say("the JSON was not written: " + path.error().message);
  } else if (*path != "-") {
    audience.say("JSON: " + *path);
  }
  const auto saved = result_within(storing, deadline - monotonic_now());
  if (!saved) {
    audience.say("the job was not stored: " + saved.error().message);
    if (destinations.store)
      audience.say("if its journal was written, the next `jobwarden jobs` stores it");
  } else if (!saved->empty()) {
    audience.say(*saved);
  }
  return saved.has_value();
}

}  // namespace jobwarden
