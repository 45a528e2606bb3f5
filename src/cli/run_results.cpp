#include "cli/run_results.hpp"

#include <unistd.h>

#include "cli/output.hpp"
#include "os/background.hpp"
#include "report/json.hpp"
#include "report/text.hpp"
#include "store/spool_replay.hpp"

namespace jobwarden {
namespace {

SampleSet read_samples(const Path& spool, int overflow) {
  auto reading = in_background([spool] { return read_file(spool).value_or(""); });
  const auto from_file = result_within(reading, kFilePatience);
  ::lseek(overflow, 0, SEEK_SET);
  SampleSet samples =
      replay_spool(from_file.value_or("") + read_all(overflow).value_or("")).samples;
  if (!from_file)
    samples.warnings.push_back("the samples were not read back: " + from_file.error());
  return samples;
}

std::string write_json(const JobReport& report, const RunDestinations& destinations) {
  if (destinations.json) {
    or_throw(write_output(*destinations.json, to_json(report)));
    return *destinations.json;
  }
  const Path path = or_throw(destinations.store).json(report.job);
  or_throw(make_folder(path.parent_path()));
  or_throw(write_file_atomically(path, to_json(report)));
  return path;
}

Saved store_job(const JobReport& report, const RunDestinations& destinations) {
  const StoreLocation location = or_throw(destinations.store);
  expire_spools(location.spool_folder(), destinations.retention);
  return destinations.cluster_stores_it ? Saved::unchanged : location.open()->save(report);
}

}  // namespace

JobReport report_on_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                        const AggregateOptions& options) {
  JobReport report;
  try {
    report = aggregate(read_samples(spool, overflow), job, options);
  } catch (const std::exception& error) {
    report = aggregate({}, job, options);
    report.warnings.push_back(fmt::format("the samples were lost: {}", error.what()));
  }
  report.guard = run.guard;
  report.warnings.insert(report.warnings.begin(), run.warnings.begin(), run.warnings.end());
  return report;
}

bool deliver(const JobReport& report, const RunDestinations& destinations, Console& console) {
  const Duration deadline = monotonic_now() + kFilePatience;
  console.print("\n" + to_text(report, wants_colour(STDERR_FILENO)) + "\n");
  auto storing = in_background([=] { return store_job(report, destinations); });
  auto writing = in_background([=] { return write_json(report, destinations); });
  if (const auto path = result_within(writing, kFilePatience); !path) {
    console.print(notice("the JSON was not written: " + path.error()));
  } else if (*path != "-") {
    console.print(notice("JSON: " + *path));
  }
  const auto saved = result_within(storing, deadline - monotonic_now());
  if (!saved) {
    console.print(notice("the job was not stored: " + saved.error()));
  } else if (*saved == Saved::replaced) {
    console.print(notice("in the store this replaces a run with the same id at the same time"));
  }
  return saved.has_value();
}

}  // namespace jobwarden
