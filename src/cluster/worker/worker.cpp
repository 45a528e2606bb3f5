#include "cluster/worker/worker.hpp"

#include <thread>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "cluster/publish/accounting.hpp"
#include "cluster/publish/delivery_offers.hpp"
#include "cluster/worker/forget_jobs.hpp"
#include "cluster/worker/intake.hpp"
#include "cluster/worker/job_aggregation.hpp"
#include "cluster/worker/refresher.hpp"
#include "cluster/worker/upkeep.hpp"
#include "storage/shipping/shipper.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr Duration kIdlePause = 500ms;
constexpr Duration kUpkeepInterval = 10min;

class Worker {
 public:
  Worker(const WorkerOptions& options, bool tries_each_once)
      : options_(options),
        store_(connect_to_cluster_store(options.store)),
        deliveries_(options.publishing, options.log),
        refresher_(*store_, options.refresh_interval, std::bind_front(&Worker::refresh, this),
                   options.log) {
    if (tries_each_once) tried_.emplace();
    offer_deliveries();
  }

  /// False if there was nothing to do.
  bool step() {
    if (monotonic_now() >= intake_due_ && take_in()) return true;
    // In turns, so that neither starves the other.
    const bool has_refreshed = refresher_.step();
    return work_on_next() || has_refreshed;
  }

  void look_for_running_jobs() { refresher_.look(); }

  /// After the queue's turn, so that a backlog keeps its samples.
  void keep_up() {
    if (monotonic_now() < upkeep_due_) return;
    upkeep_due_ = monotonic_now() + kUpkeepInterval;
    try {
      end_forgotten_jobs(*store_, options_.longest_job, options_.log);
      offer_deliveries();
      drop_unwanted_deliveries(*store_);
      expire_samples(*store_, options_.keep_samples);
      if (options_.keep_jobs) expire_jobs(*store_, *options_.keep_jobs);
      drop_placeholders(*store_);
      share_leaders(*store_, options_.publishing.accounting);
    } catch (const Failure& failure) {
      if (store_->is_lost()) throw;
      options_.log(fmt::format("upkeep is left for later: {}", failure.what()));
    }
    intake_due_ = {};
  }

  std::size_t failures() const { return failures_; }

  std::int64_t unsettled_jobs() {
    return store_->integer(
        "SELECT count(DISTINCT scheduled_key) FROM work_queue"
        " WHERE job_ended + make_interval(secs => $1) > now()",
        to_seconds(options_.settle));
  }

 private:
  void offer_deliveries() {
    if (options_.publishing.folder) offer_delivery(*store_, Task::file);
    if (options_.publishing.admin_comment) offer_delivery(*store_, Task::comment);
  }

  bool take_in() {
    ship_notices(*store_, options_.spool, options_.log);
    if (take_in_notices(*store_, options_.log)) return true;
    take_in_samples(*store_);
    intake_due_ = monotonic_now() + kIdlePause;
    return false;
  }

  bool work_on_next() {
    WorkWanted wanted{{std::string(task_name(Task::aggregate))}, options_.settle, tried_};
    for (const Task task : deliveries_.possible()) wanted.tasks.emplace_back(task_name(task));
    const auto work = claim_work(*store_, wanted);
    if (!work) return false;
    std::string id = "?";
    try {
      complete_work(*store_, *work, options_.settle, [&] {
        const ScheduledJob job = load_scheduled_job(*store_, work->scheduled_key);
        id = job.id;
        work->task == Task::aggregate ? aggregate_job(job) : deliver(*work, job);
      });
    } catch (const std::exception& error) {
      if (store_->is_lost()) throw;
      ++failures_;
      if (tried_) tried_->push_back(work->key);
      note_failure(*store_, *work, error.what());
      options_.log(fmt::format("job {}: {} failed, and will be tried again: {}", excerpt(id),
                               task_name(work->task), error.what()));
    }
    return true;
  }

  void aggregate_job(const ScheduledJob& job) {
    aggregate_scheduled_job(*store_, job, options_.aggregate, options_.findings,
                            options_.prometheus.get());
    if (job.has_ended()) enqueue_deliveries(*store_, job.key, job.span.end);
  }

  void refresh(const ScheduledJob& job, Time as_of) {
    refresh_scheduled_job(*store_, job, as_of, options_.aggregate, options_.findings,
                          options_.prometheus.get());
  }

  void deliver(const Work& work, const ScheduledJob& job) {
    const auto unfinished = deliveries_.deliver(*store_, work, job);
    if (!unfinished) return;
    const auto key = postpone(*store_, work, *unfinished);
    if (tried_) tried_->push_back(key);
    if (work.attempts == 1) options_.log(fmt::format("job {}: {}", excerpt(job.id), *unfinished));
  }

  const WorkerOptions& options_;
  std::unique_ptr<PostgresConnection> store_;
  Deliveries deliveries_;
  Refresher refresher_;
  std::optional<std::vector<std::int64_t>> tried_;
  std::size_t failures_ = 0;
  Duration intake_due_{};
  Duration upkeep_due_{};
};

}  // namespace

std::size_t drain_queue(const WorkerOptions& options) {
  Worker worker(options, true);
  while (worker.step()) {
  }
  worker.keep_up();
  worker.look_for_running_jobs();
  while (worker.step()) {
  }
  if (const auto waiting = worker.unsettled_jobs(); waiting > 0)
    options.log(fmt::format("left for --settle-seconds: {}", counted(waiting, "job")));
  return worker.failures();
}

void run_worker(const WorkerOptions& options) {
  std::string problem;
  for (Duration rest = kIdlePause;; rest = std::min<Duration>(2 * rest, 15s)) {
    try {
      Worker worker(options, false);
      while (true) {
        worker.look_for_running_jobs();
        if (!worker.step()) {
          worker.keep_up();
          std::this_thread::sleep_for(kIdlePause);
        }
        if (!std::exchange(problem, "").empty()) options.log("the store answers again");
        rest = kIdlePause;
      }
    } catch (const std::exception& error) {
      if (std::exchange(problem, error.what()) != error.what())
        options.log("waiting for the store: " + problem);
      options.spool.bound_notices(options.log);
    }
    std::this_thread::sleep_for(rest);
  }
}

}  // namespace jobwarden
