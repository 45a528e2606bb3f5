#include "run/run_record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "os/background.hpp"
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

bool would_replace_another(Store& store, const Job& job) {
  const JobFilter filter{
      .id = job.id, .cluster = job.cluster, .since = job.span.start, .until = job.span.end};
  return std::ranges::any_of(store.list(filter, {}), [&](const JobRow& row) {
    return row.job.span.start != job.span.start &&
           row.job.span.overlap(job.span) > Duration::zero();
  });
}

}  // namespace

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

Saved save_run(const StoreLocation& location, Store& store, JobReport& report,
               const std::optional<std::string>& step_id) {
  if (!step_id) return store.save(report);
  // Steps that end together must see each other.
  const Descriptor turn(::open(location.spool_folder().c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(turn.get(), LOCK_EX);
  if (would_replace_another(store, report.job)) report.job.id = *step_id;
  return store.save(report);
}

}  // namespace jobwarden
