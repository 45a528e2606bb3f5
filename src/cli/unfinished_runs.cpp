#include "cli/unfinished_runs.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "cli/recorded_jobs.hpp"
#include "core/text.hpp"
#include "store/layered_store.hpp"
#include "store/run_journal.hpp"
#include "store/spool_replay.hpp"

namespace jobwarden {
namespace {

std::optional<Job> job_of_spool(const Path& spool) {
  constexpr std::size_t kMoreThanAHeader = 1U << 16U;
  return replay_spool(read_start_of_file(spool, kMoreThanAHeader)).job;
}

/// A run stores its job a moment before it removes its journal.
bool has_stored_itself(Store* store, const Job& job) {
  const Time start = job.span.start;
  const JobFilter filter{.id = job.id, .cluster = job.cluster, .since = start, .until = start};
  return store != nullptr && std::ranges::any_of(store->list(filter, {}), [&](const JobRow& row) {
           return row.job.span.start == start && row.job.state != JobState::unknown;
         });
}

JobReport report_so_far(const Settings& settings, const UnfinishedRun& run, Job job) {
  Recording recording = replay_spool(or_throw(read_file(run.spool)));
  job.span = recording.job.value_or(job).span;
  job.state = run.alive ? JobState::running : JobState::interrupted;
  if (!run.guard.events.empty())
    job.span.end = std::max(job.span.end, run.guard.events.back().time);
  JobReport report = aggregate(recording.samples, job,
                               {.bucket = run.options.bucket,
                                .base_power_w = run.options.base_power_w,
                                .catalogue = &settings.catalogue()});
  report.guard = run.guard;
  if (!run.guard.events.empty() && run.guard.events.back().kind == GuardEventKind::pause)
    report.guard.total_paused += job.span.end - run.guard.events.back().time;
  if (!run.alive) {
    report.warnings.emplace_back(
        "jobwarden was killed or its node went down; the job counts until its last reading");
  }
  complete_report(report, {&settings.rules(), run.options.peaks});
  return report;
}

class RunCollector {
 public:
  RunCollector(const Settings& settings, const StoreLocation& location)
      : settings_(settings), location_(location), store_(location.open_existing()) {}

  void add(const UnfinishedRun& run, const std::optional<std::string>& id) {
    const auto job = job_of_spool(run.spool);
    if (job && id && job->id != *id) return;
    if (job && !has_stored_itself(store_.get(), *job)) {
      // In the list first, so that it is shown even if it cannot be stored.
      unsaved_.push_back(report_so_far(settings_, run, *job));
      if (run.alive) return;
      if (!store_) store_ = location_.open();
      store_->save(unsaved_.back());
      unsaved_.pop_back();
    }
    if (!run.alive) remove_journal(run.spool);
  }

  std::unique_ptr<Store> finish() && { return with_unsaved_jobs(std::move(store_), unsaved_); }

 private:
  const Settings& settings_;
  const StoreLocation& location_;
  std::unique_ptr<Store> store_;
  std::vector<JobReport> unsaved_;
};

}  // namespace

std::unique_ptr<Store> open_with_unfinished_runs(const Settings& settings,
                                                 const StoreLocation& location,
                                                 const std::optional<std::string>& id) {
  RunCollector collector(settings, location);
  for (const UnfinishedRun& run : unfinished_runs(location.spool_folder())) {
    try {
      collector.add(run, id);
    } catch (const Failure& failure) {
      print_error(notice(fmt::format("the unfinished run {} was not stored: {}",
                                     run.spool.stem().string(), failure.what())));
    }
  }
  return std::move(collector).finish();
}

}  // namespace jobwarden
