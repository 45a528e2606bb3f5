#include "app/run/run_record.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/os/background.hpp"
#include "model/spool/held_gpus.hpp"
#include "model/spool/spool_replay.hpp"

namespace jobwarden {
namespace {

SampleSet read_samples(const Path& spool, int overflow, HeldGpus& gpus) {
  auto reading = in_background([spool] { return read_file(spool).value_or(""); });
  const auto from_file = result_within(reading, kFilePatience);
  ::lseek(overflow, 0, SEEK_SET);
  SampleSet samples = replay_spool(from_file.value_or("") + read_all(overflow).value_or(""),
                                   std::bind_front(&HeldGpus::look_at, &gpus))
                          .samples;
  if (!from_file)
    samples.warnings.push_back("the samples were not read back: " + from_file.error().message);
  return samples;
}

bool ran_beside_another(Store& store, const Job& job) {
  const JobFilter filter{
      .id = job.id, .cluster = job.cluster, .since = job.span.start, .until = job.span.end};
  return std::ranges::any_of(store.list(filter), [&](const JobRow& row) {
    return row.job.run && row.job.run != job.run &&
           row.job.span.overlap(job.span) > Duration::zero();
  });
}

}  // namespace

Aggregation aggregate_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                          AggregateOptions options) {
  options.guard = run.guard;
  Aggregation aggregation;
  JobReport& report = aggregation.figures;
  try {
    HeldGpus gpus;
    aggregation = aggregate(read_samples(spool, overflow, gpus), job, options);
    gpus.add_to(report.allocation.gpu_uuids);
  } catch (const std::exception& error) {
    aggregation = aggregate({}, job, options);
    report.warnings.push_back(fmt::format("the samples were lost: {}", error.what()));
  }
  report.warnings.insert(report.warnings.begin(), run.warnings.begin(), run.warnings.end());
  return aggregation;
}

void save_run(const StoreLocation& location, Store& store, JobReport& report,
              const std::optional<std::string>& step_id) {
  if (location.is_shared() && !report.job.command)
    report.job.fate = report.job.fate.without_secrets();
  if (!step_id) {
    store.save(report, Saving::measured);
    return;
  }
  // Steps that end together must see each other.
  const Descriptor turn(::open(location.spool_folder().c_str(), O_RDONLY | O_CLOEXEC));
  ::flock(turn.get(), LOCK_EX);
  if (ran_beside_another(store, report.job))
    report.job.part_of = std::exchange(report.job.id, *step_id);
  store.save(report, Saving::measured);
}

}  // namespace jobwarden
