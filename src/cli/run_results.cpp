#include "cli/run_results.hpp"

#include <fcntl.h>
#include <sys/file.h>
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

/// Returns what the user should know of it, if anything.
std::string store_job(JobReport report, const RunDestinations& destinations) {
  const StoreLocation location = or_throw(destinations.store);
  expire_spools(location.spool_folder(), destinations.retention);
  if (destinations.cluster_stores_it) return "";
  // Steps that end together must see each other.
  const Descriptor turn(::open(location.spool_folder().c_str(), O_RDONLY | O_CLOEXEC));
  if (destinations.step_id) ::flock(turn.get(), LOCK_EX);
  const auto store = location.open();
  std::string remark;
  if (destinations.step_id && would_replace_another(*store, report.job)) {
    report.job.id = *destinations.step_id;
    remark = "another step ran at the same time, so this one is stored as " + report.job.id;
  }
  if (store->save(report) != Saved::replaced) return remark;
  return "in the store this replaces a run with the same id at the same time";
}

}  // namespace

bool would_replace_another(Store& store, const Job& job) {
  const JobFilter filter{
      .id = job.id, .cluster = job.cluster, .since = job.span.start, .until = job.span.end};
  return std::ranges::any_of(store.list(filter, {}), [&](const JobRow& row) {
    return row.job.span.start != job.span.start &&
           row.job.span.overlap(job.span) > Duration::zero();
  });
}

JobReport report_on_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                        AggregateOptions options) {
  options.guard = run.guard;
  JobReport report;
  try {
    report = aggregate(read_samples(spool, overflow), job, options);
  } catch (const std::exception& error) {
    report = aggregate({}, job, options);
    report.warnings.push_back(fmt::format("the samples were lost: {}", error.what()));
  }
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
  } else if (!saved->empty()) {
    console.print(notice(*saved));
  }
  return saved.has_value();
}

}  // namespace jobwarden
