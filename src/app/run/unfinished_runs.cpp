#include "app/run/unfinished_runs.hpp"

#include <algorithm>

#include "analysis/findings/findings.hpp"
#include "app/run/run_record.hpp"
#include "app/run/step_folder.hpp"
#include "app/run/step_report.hpp"
#include "base/os/environment.hpp"
#include "model/job/pauses.hpp"
#include "model/spool/held_gpus.hpp"
#include "model/spool/kept_figures.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_expiry.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_names.hpp"
#include "model/spool/spool_replay.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {
namespace {

std::optional<Job> job_of_spool(const Path& spool) {
  constexpr std::size_t kMoreThanMostHeaders = 1U << 16U;
  const std::string start = read_start_of_file(spool, kMoreThanMostHeaders);
  auto headers = decode_all<RunHeader>(start);
  // Also if nothing was read: a passing error must not be taken for a run with no job.
  if (headers.empty()) {
    const auto whole = read_file(spool);
    if (whole || whole.error().kind != ErrorKind::not_found)
      headers = decode_all<RunHeader>(or_throw(whole));
  }
  if (headers.empty()) return std::nullopt;
  Job job = headers.front().job;
  if (!job.run) job.run = run_named_after(spool);  // Format 1 has none.
  return job;
}

/// A run stores its job a moment before it removes its journal.
bool has_stored_itself(Store* store, const Job& job, const RunOptions& options) {
  const Time start = job.span.start;
  const auto is_under = [&](const std::string& id) {
    const JobFilter filter{.id = id, .cluster = job.cluster, .since = start, .until = start};
    return std::ranges::any_of(store->list(filter), [&](const JobRow& row) {
      const bool is_it = row.job.run ? row.job.run == job.run : row.job.span.start == start;
      return is_it && row.job.state != JobState::unknown;
    });
  };
  return store != nullptr && (is_under(job.id) || (options.step_id && is_under(*options.step_id)));
}

AggregateOptions options_of_run(const RunRecovery& recovery, const UnfinishedRun& run) {
  return {run.options.bucket,
          run.options.base_power_w,
          run.options.base_power_is_stated,
          &recovery.catalogue,
          run.guard,
          from_seconds(recovery.rules.sufficiency.restart_seconds),
          1,
          recovery.node_types};
}

JobReport report_so_far(const RunRecovery& recovery, const UnfinishedRun& run, Job job) {
  if (auto kept = kept_figures(run.spool, job)) return *std::move(kept);
  HeldGpus gpus;
  std::string boot_id;
  Recording recording =
      replay_spool(or_throw(read_file(run.spool)), [&](const SpoolRecord& record) {
        if (const auto* header = std::get_if<RunHeader>(&record)) boot_id = header->boot_id;
        gpus.look_at(record);
      });
  job.span = recording.job.value_or(job).span;
  job.state = run.alive ? JobState::running : JobState::interrupted;
  job.fate = run.fate;
  if (!run.alive && !run.ending && job.nodes == std::vector{short_host_name()} &&
      boot_id != read_boot_id())
    job.fate.cause =
        JobCause{CauseKind::node_failure, "it left no word, and its machine has restarted since"};
  if (!run.guard.events.empty())
    job.span.end = std::max(job.span.end, run.guard.events.back().time);
  if (run.ending) {
    job.span.end = std::max(job.span.start, run.ending->time);
    job.state = run.ending->state;
    job.exit_code = run.ending->exit_code;
  }
  Aggregation aggregation = aggregate(recording.samples, job, options_of_run(recovery, run));
  JobReport& report = aggregation.figures;
  gpus.add_to(report.allocation.gpu_uuids);
  // The guard adds a pause to its total only once that is over.
  if (!run.ending) report.guard.total_paused += open_pause(run.guard, job.span.end);
  report.warnings.insert(report.warnings.begin(), run.warnings.begin(), run.warnings.end());
  if (!run.alive && !run.ending) {
    report.warnings.emplace_back(
        "jobwarden was killed or its node went down; the job counts until its last reading");
  }
  return judge(std::move(aggregation), {&recovery.rules, run.options.peaks});
}

JobReport report_of_step(const RunRecovery& recovery, const UnfinishedRun& task) {
  return judge(aggregate_step(task.spool.parent_path(), options_of_run(recovery, task)),
               {&recovery.rules, task.options.peaks});
}

class RunCollector {
 public:
  RunCollector(const RunRecovery& recovery, const StoreLocation& location,
               std::optional<std::string> id)
      : recovery_(recovery), location_(location), id_(std::move(id)) {}

  void add(const UnfinishedRun& run) {
    const auto job = job_of_spool(run.spool);
    if (is_another(job, run.options)) return;
    if (job && !run.options.cluster_stores_it &&
        !has_stored_itself(existing_store(), *job, run.options))
      take(report_so_far(recovery_, run, *job), run.options, run.alive);
    if (run.alive || recovery_.only_looks) return;
    remove_journal(run.spool);
    if (!job && !read_start_of_file(run.spool, 1).empty())
      throw Failure("the start of its spool is damaged; `import` reads the rest");
    if (!job && run.ending) throw Failure("its spool is empty or gone");
  }

  /// `tasks` are those of one step that have a journal.
  void add_step(const std::vector<UnfinishedRun>& tasks) {
    const UnfinishedRun& first = tasks.front();
    const auto job = job_of_spool(first.spool);
    if (is_another(job, first.options)) return;
    const bool alive = std::ranges::any_of(tasks, &UnfinishedRun::alive);
    if (job && !first.options.cluster_stores_it) {
      JobReport report = report_of_step(recovery_, first);
      if (!has_stored_itself(existing_store(), report.job, first.options))
        take(std::move(report), first.options, alive);
    }
    if (alive || recovery_.only_looks) return;
    for (const UnfinishedRun& task : tasks) remove_journal(task.spool);
  }

  std::vector<JobReport> finish() && { return std::move(unsaved_); }

 private:
  bool is_another(const std::optional<Job>& job, const RunOptions& options) const {
    return job && id_ && job->id != id_ && job->run != id_ && job->name != id_ &&
           options.step_id != id_;
  }

  Store* existing_store() {
    if (!store_) store_ = location_.open_existing();
    return store_.get();
  }

  void take(JobReport report, const RunOptions& options, bool alive) {
    // In the list first, so that it is shown even if it cannot be stored.
    unsaved_.push_back(std::move(report));
    if (alive || recovery_.only_looks) return;
    if (!store_) store_ = location_.open();
    save_run(location_, *store_, unsaved_.back(), options.step_id);
    unsaved_.pop_back();
  }

  const RunRecovery& recovery_;
  const StoreLocation& location_;
  std::optional<std::string> id_;
  std::unique_ptr<Store> store_;
  std::vector<JobReport> unsaved_;
};

}  // namespace

std::optional<JobReport> report_of_running(const RunRecovery& recovery, const Path& spool) {
  try {
    const auto run = unfinished_run(spool);
    const auto job = job_of_spool(spool);
    if (!run || !job) return std::nullopt;
    return spool.parent_path().extension() == kStepExtension ? report_of_step(recovery, *run)
                                                             : report_so_far(recovery, *run, *job);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::vector<JobReport> recover_runs(const RunRecovery& recovery, const StoreLocation& location,
                                    const std::optional<std::string>& id) {
  RunCollector collector(recovery, location, id);
  const auto attempt = [&](const Path& path, std::span<const UnfinishedRun> runs, const auto& add) {
    const bool alive = std::ranges::any_of(runs, &UnfinishedRun::alive);
    try {
      if (std::ranges::any_of(runs, &UnfinishedRun::is_of_later_format))
        throw Failure(ErrorKind::too_new, "its journal is from a later jobwarden");
      const auto& server = runs.front().options.server;
      if (!server || server == location.server()) {
        add();
      } else if (!alive) {
        throw Failure("it is for --store {}", *server);
      }
    } catch (const Failure& failure) {
      const Path journal = path.extension() == kStepExtension ? path : journal_of(path);
      recovery.warn(fmt::format("the unfinished run {} was not stored: {}", path.stem().string(),
                                failure.what()));
      if (std::error_code gone; !alive && std::filesystem::exists(journal, gone))
        recovery.warn("it is tried again until you delete " + journal.string());
    }
  };
  for (const UnfinishedRun& run : unfinished_runs(location.spool_folder()))
    attempt(run.spool, {&run, 1}, [&] { collector.add(run); });
  for (const Path& step : entries_of(location.spool_folder())) {
    if (step.extension() != kStepExtension) continue;
    if (const auto tasks = unfinished_runs(step); !tasks.empty())
      attempt(step, tasks, [&] { collector.add_step(tasks); });
  }
  return std::move(collector).finish();
}

}  // namespace jobwarden
