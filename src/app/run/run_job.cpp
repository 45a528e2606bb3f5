#include "app/run/run_job.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "app/run/end_watch.hpp"
#include "app/run/live_link.hpp"
#include "app/run/notifier.hpp"
#include "app/run/requeue.hpp"
#include "app/run/run_identity.hpp"
#include "app/run/run_record.hpp"
#include "app/run/run_results.hpp"
#include "app/run/step_folder.hpp"
#include "app/run/step_member.hpp"
#include "base/os/background.hpp"
#include "cluster/agent/agent_link.hpp"
#include "cluster/scheduler/running_job.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_format.hpp"
#include "node/sources/proc.hpp"

namespace jobwarden {
namespace {

void warn_of_other_nodes(SupervisedRun& run) {
  const int nodes = allocated_nodes();
  if (nodes < 2) return;
  run.warnings.push_back(fmt::format(
      "this measured one node of the job's {}; `srun jobwarden run -- CMD` measures all", nodes));
}

/// Only its parent learns how an attached job ends. Returns our own exit code.
int settle_attached(SupervisedRun& run) {
  const Outcome ours = std::exchange(run.outcome, {});
  run.fate.cause.reset();
  if (ours.state != JobState::completed)
    run.warnings.emplace_back("jobwarden let go of the job before its end");
  return ours.exit_code;
}

class JobRun {
 public:
  JobRun(const RunRequest& request, const RunAudience& audience, const JobNotice& scheduled)
      : request_(request),
        audience_(audience),
        job_(identify_job(request.labels, scheduled, request.command)),
        destinations_{request.store, request.json, request.retention},
        agent_(request.agent_spool, scheduled.scheduler_id),
        notifier_(std::make_unique<Notifier>(request, audience)) {
    const bool has_server = request.store && request.store->database().is_postgres();
    if (has_server) check_labels_fit(job_);
    destinations_.cluster_stores_it = has_server && agent_.has_agent();
    if (const auto number = variable("SLURM_STEP_ID"); number && !request.labels.id)
      destinations_.step_id = fmt::format("{}.{}", job_.id, *number);
  }

  int run() {
    const Supervision supervision = prepare();
    // Until the job is stored, so that a second Ctrl-C does not cost its report.
    SignalInbox signals;
    signals.catch_signals(supervised_signals(supervision.guard));
    SupervisedRun run = supervise(supervision, signals);
    const int own_code = request_.attached ? settle_attached(run) : 0;
    if (supervision.guard.requeue && request_.store)
      share_progress(run, job_, request_.store->spool_folder());
    const bool wants_requeue = settle_with_scheduler(
        run, supervision.guard, end_ ? end_->known_end() : std::nullopt, audience_);
    const bool requeues_step = step_ && supervision.guard.requeue;
    const Requeue requeue(wants_requeue,
                          requeues_step ? std::optional(step_->folder()) : std::nullopt);
    note_end(run);
    bool is_last = true;
    try {
      is_last = report(run);
    } catch (const std::exception& error) {
      audience_.say(fmt::format("no report: {}", error.what()));
      journal_.keep();
      notifier_->note_end({.job = job_});
    }
    // Before a requeue, which ends all that we have started.
    notifier_.reset();
    requeue.carry_out(is_last, signals, audience_);
    return request_.attached ? own_code : run.outcome.exit_code;
  }

 private:
  Supervision prepare() {
    Supervision supervision{
        .command = request_.command,
        .environment =
            request_.attached ? environment_of(request_.attached->pid) : current_environment(),
        .guard = request_.guard,
        .sysroot = request_.sysroot,
        .use_terminal = !request_.attached && may_use_terminal(),
        .attached = request_.attached,
        .start_sampling = [this](const ClockAnchor& start) { return start_sampling(start); },
        .spool_overflow = overflow_.get(),
        .site_counters = request_.aggregate.catalogue->site_counters(),
        .release_counters = request_.release_counters,
        .say =
            [this](const policy::Say& remark) {
              audience_.say((remark.warning ? "warning: " : "") + remark.text);
            },
        .progress =
            [this](const GuardHistory& guard, const Fate& fate) {
              note(fate);
              journal_.record(guard);
              tell_agent_of(guard);
            },
        .errands = live_.errands(),
        .show = [this](RunStatus status) { show(std::move(status)); }};
    if (!request_.store)
      audience_.say("warning: the job will not be stored: " + request_.store.error().message);
    if (request_.release_counters) {
      if (const auto lent = agent_.borrow_counters(); !lent)
        audience_.say("warning: the CPU counters are still in use: " + lent.error().message);
    }
    if (!request_.attached) step_ = StepMember::join(destinations_, audience_);
    if (step_) {
      step_->take_part(supervision);
      job_.run = run_named_after(step_->spool().parent_path());
    }
    if (is_in_scheduled_job()) {
      if (!step_ || step_->is_first())
        asking_ = in_background([] { return or_throw(ask_for_request()); });
      end_.emplace(step_ ? std::optional(step_->folder() / "end") : std::nullopt,
                   step_ ? step_->tasks() : 1);
      supervision.scheduled_end = [this](bool is_needed) { return scheduled_end(is_needed); };
    }
    if (request_.guard.requeue && !is_in_slurm_job()) {
      audience_.say("warning: --requeue does nothing outside a Slurm job");
      supervision.guard.requeue = false;
    }
    if (::geteuid() != 0) supervision.reach_capper = [this] { return agent_.reach_capper(); };
    return supervision;
  }

  std::optional<Time> scheduled_end(bool is_needed) {
    if (!end_) return std::nullopt;
    const auto end = end_->end();
    if (const auto problem = is_needed ? end_->take_problem() : std::nullopt)
      audience_.say("the job's time limit is not known, so it cannot save ahead of it: " +
                    *problem);
    return end;
  }

  /// A job may save many times a second, and each notice is work for the cluster.
  void tell_agent_of(const GuardHistory& guard) {
    if (guard == guard_told_ && monotonic_now() < agent_told_at_ + std::chrono::minutes(1)) return;
    agent_.tell(job_, guard_told_ = guard);
    agent_told_at_ = monotonic_now();
  }

  void show(RunStatus status) {
    Job job = job_;
    job.span = status.job.span;
    job.state = JobState::running;
    job.fate = status.job.fate;
    job.fate.requeues = job_.fate.requeues;
    status.job = std::move(job);
    notifier_->note(status);
    live_.show(std::move(status));
  }

  void note(Fate fate) {
    fate.requeues = job_.fate.requeues;
    job_.fate = std::move(fate);
    journal_.record(job_.fate);
  }

  probe::StartSampling start_sampling(const ClockAnchor& start) {
    job_.span = {start.wall, start.wall};
    if (request_.store) {
      const AggregateOptions& how = request_.aggregate;
      spool_ = step_ ? step_->spool() : request_.store->spool(job_);
      journal_.open(spool_, {how.bucket, how.base_power_w, how.base_power_is_stated,
                             request_.findings.peaks, destinations_.cluster_stores_it,
                             destinations_.step_id, request_.store->server()});
      journal_.record(job_.fate);
      live_.open(spool_, step_ ? step_->tasks() : 1);
    }
    notifier_->begin(spool_, !step_ || step_->is_first());
    probe::StartSampling sampling{.step = request_.sample_step, .spool_cap = request_.spool_cap};
    sampling.spool_path = spool_;
    sampling.spool_header = encode(RunHeader{job_, read_boot_id(), start.monotonic});
    return sampling;
  }

  void note_end(SupervisedRun& run) {
    job_.span = run.span;
    job_.state = run.outcome.state;
    if (asking_.valid()) {
      Request told = result_within(asking_, std::chrono::seconds(1)).value_or(Request());
      told.fill_in(job_.request);
      job_.request = told;
    }
    if (!request_.attached) job_.exit_code = run.outcome.exit_code;
    note(run.fate);
    run.fate = job_.fate;
    journal_.record(run.guard);
    agent_.tell(job_, run.guard);
    if (step_) return;
    warn_of_other_nodes(run);
    journal_.record(RunEnding{job_.span.end, job_.state, job_.exit_code}, run.warnings);
  }

  /// False if that falls to another task of the step.
  bool report(const SupervisedRun& run) {
    auto aggregation = step_
                           ? step_->finish(run, job_.request, overflow_.get(), request_.aggregate)
                           : aggregate_run(job_, run, spool_, overflow_.get(), request_.aggregate);
    if (!aggregation) return false;
    const JobReport report = judge(*std::move(aggregation), request_.findings);
    const bool is_stored = deliver(report, destinations_, audience_);
    notifier_->note_end(report);
    if (!is_stored) {
      journal_.keep(report);
    } else if (step_) {
      step_->forget_killed_tasks();
    }
    if (job_.fate.requeues > 0)
      audience_.say(fmt::format("`jobwarden report {}` shows all attempts", job_.id));
    return true;
  }

  const RunRequest& request_;
  const RunAudience& audience_;
  Job job_;
  RunDestinations destinations_;
  Path spool_;
  Descriptor overflow_{::memfd_create("jobwarden-spool", MFD_CLOEXEC)};
  RunJournal journal_;
  LiveLink live_;
  AgentLink agent_;
  std::unique_ptr<Notifier> notifier_;
  GuardHistory guard_told_;
  Duration agent_told_at_{};
  std::optional<StepMember> step_;
  std::optional<EndWatch> end_;
  std::future<Request> asking_;
};

}  // namespace

int run_job(const RunRequest& request, const RunAudience& audience) {
  return JobRun(request, audience, notice_from_environment()).run();
}

}  // namespace jobwarden
