#include "guard/supervisor/supervisor_loop.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include "base/os/background.hpp"
#include "base/os/signals.hpp"
#include "guard/supervisor/probe_setup.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {

Supervisor::Supervisor(const Supervision& supervision, const SignalInbox& signals)
    : supervision_(supervision),
      options_(supervision.guard),
      signals_(signals),
      launcher_(supervision.command, supervision.environment, options_),
      foreground_(supervision.use_terminal, launcher_.input()),
      keeper_(
          supervision.helper_program,
          {::getpid(), launcher_.sentinel(), options_.checkpoint_signal, options_.checkpoint_grace,
           launcher_.registry_address(), supervision.attached, progress_.path()}),
      probe_(supervision.helper_program, make_probe_setup(), probe_patience(options_)),
      policy_(options_),
      causes_(supervision.sysroot),
      peers_(supervision.peer_folder, launcher_.registry_address()) {
  if (options_.hang_timeout) cpu_.emplace(keeper_.pid(), *options_.hang_timeout);
  if (options_.cap_power) {
    power_.emplace(supervision.reach_capper ? supervision.reach_capper() : Descriptor(),
                   supervision.helper_program, supervision.sysroot);
  }
}

SupervisedRun Supervisor::run() && {
  while (!policy_.outcome() && !keeper_.lost()) {
    sleep_until_something_happens();
    // Signals first: a scheduler signals the job as well, whose exit is then no failure.
    while (const auto signal = signals_.next()) on_signal(*signal);
    while (const auto event = keeper_.receive()) {
      std::visit([this](const auto& kind) { on(kind); }, *event);
    }
    while (const auto event = probe_.receive()) hear(*event);
    if (const auto verdict = inspector_.take_verdict()) on_verdict(*verdict);
    for (const auto& event : peers_.receive()) decide(event);
    take_errands();
    look_around();
    if (!start_ && !options_.enabled && clock_.now() >= kOldestUsefulReading) run_unguarded("");
    decide(policy::Tick{});
    show_status();
  }
  finish();
  return std::move(run_);
}

void Supervisor::finish() {
  if (!policy_.outcome()) give_up_without_keeper();
  foreground_.take_back();
  const ClockAnchor start = start_.value_or(ClockAnchor::now());
  run_.outcome = policy_.outcome().value_or(Outcome{JobState::interrupted, 128 + SIGKILL});
  if (auto& saved = run_.fate.last_checkpoint) saved->work_after = policy_.unsaved_work();
  if (run_.made_progress && launcher_.has_begun_anew()) {
    run_.made_progress = false;
    log_.warn_once(
        "the job got no resume arguments and read no checkpoint in --checkpoint-dir, so it seems "
        "to have started from zero");
  }
  look_at_progress();
  run_.fate.progress = progress_.tally().total();
  look_for_last_faults();
  run_.fate.cause = cause_of(run_.outcome);
  if (power_) run_.guard.cappings = power_->cappings(true);
  power_.reset();
  show_status();
  if (supervision_.sample_until && run_.outcome.exit_code == 0)
    last_readings_.sample_until(supervision_.sample_until(), signals_);
  const Duration now = monotonic_now();
  const auto last = start_ && supervision_.start_sampling ? last_readings_.finish_sampling() : now;
  if (!last) log_.warn_once("the probe did not deliver its last samples");
  run_.span = {start.wall, start.date(last.value_or(now))};
}

void Supervisor::give_up_without_keeper() {
  if (!supervision_.attached) {
    kill_marked_processes(launcher_.marker());
    log_.warn_once("the keeper process was killed, so the job was killed too");
    return;
  }
  for (const ProcessId process : std::views::reverse(stopped_)) send_signal(process, SIGCONT);
  log_.warn_once("the keeper process was killed, so the job goes on unguarded");
}

std::optional<JobCause> Supervisor::cause_of(const Outcome& outcome) {
  if (policy_.was_stopped_by_owner() && outcome.state == JobState::cancelled)
    return JobCause{CauseKind::signal, "its owner stopped it"};
  return log_.cause_of(causes_.cause_of(outcome), outcome.state, start_ ? date_now() : wall_now());
}

void Supervisor::look_for_last_faults() {
  if (has_real_gpu_ && start_) last_readings_.await_faults();
}

probe::Setup Supervisor::make_probe_setup() const {
  probe::Setup setup = probe_setup(options_, supervision_.environment, supervision_.sysroot);
  setup.root =
      supervision_.attached ? JobRoot{supervision_.attached->pid, true} : JobRoot{keeper_.pid()};
  setup.overflow = supervision_.spool_overflow;
  setup.samples = supervision_.start_sampling != nullptr;
  setup.role = supervision_.role;
  setup.release_counters = supervision_.release_counters;
  setup.site_counters = supervision_.site_counters;
  return setup;
}

void Supervisor::look_around() {
  causes_.look();
  if (cpu_ && cpu_->has_worked()) decide(policy::Worked{});
  const bool is_watched = board_.is_watched(clock_.now());
  if (supervision_.scheduled_end && (policy_.heeds_the_end() || is_watched)) {
    scheduled_end_ = supervision_.scheduled_end(policy_.heeds_the_end());
    // Each time, because our clock stands still while we are stopped.
    if (scheduled_end_) decide(policy::EndsAt{clock_.now() + (*scheduled_end_ - wall_now())});
  }
  look_at_progress();
  if (progress_.is_total_due(clock_.now())) run_.fate.progress = progress_.tally().total();
  if (board_.tick(clock_.now()) && is_watched) probe_.send(probe::ReadLoads{});
  if (!power_) return;
  for (const std::string& warning : power_->receive()) log_.warn_once(warning);
}

void Supervisor::look_at_progress() {
  if (const auto figures = progress_.look(policy_.holds_job())) probe_.send(*figures);
  for (const std::string& problem : progress_.tally().take_problems()) log_.warn_once(problem);
}

void Supervisor::take_errands() {
  if (!supervision_.errands) return;
  for (const Errand& errand : supervision_.errands->take_all()) {
    board_.note(errand, clock_.now());
    if (errand.kind == ErrandKind::show) {
      probe_.send(probe::ReadLoads{});
      continue;
    }
    decide(errand);
    if (errand.kind == ErrandKind::resume && run_.guard.active) probe_.send(probe::ReadNow{});
  }
}

void Supervisor::show_status() {
  if (!supervision_.show || !start_) return;
  RunStatus status{.standing = policy_.standing()};
  if (!board_.is_due(status.standing.doing, policy_.retries(), clock_.now())) return;
  status.job.span = {start_->wall, date_now()};
  status.job.fate = run_.fate;
  if (!policy_.outcome()) status.job.fate.cause = last_failure_;
  status.job.fate.progress = progress_.tally().total();
  status.step = progress_.tally().steps().latest();
  if (!status.step) status.step = status.job.fate.progress.steps.highest;
  status.steps_per_s = progress_.step_rate();
  status.loss = progress_.tally().loss();
  if (scheduled_end_) status.ends_at = date_now() + (*scheduled_end_ - wall_now());
  if (options_.time_limit) {
    const Time limit = date_now() + (*options_.time_limit - clock_.now());
    status.ends_at = std::min(limit, status.ends_at.value_or(limit));
  }
  board_.fill(status);
  supervision_.show(std::move(status));
}

void Supervisor::on_verdict(const policy::Verdict& verdict) {
  const bool needs_peers = has_peers_ && inspector_.is_for_restart();
  if (needs_peers && peers_.owes_an_answer() && !verdict.obstacle.empty())
    log_.say({"this task cannot restart with the others: " + verdict.obstacle});
  if (const auto settled = needs_peers ? peers_.put_to_vote(verdict) : verdict) decide(*settled);
}

void Supervisor::note_checkpoint(Time time, std::optional<std::string> path) {
  log_.note_checkpoint(time, std::move(path));
  decide(policy::Checkpointed{date_now() - time});
}

Time Supervisor::date_now() { return begin("").date(monotonic_now()); }

void Supervisor::sleep_until_something_happens() {
  Duration limit = AwakeClock::kLongestSleep;
  if (const auto due = policy_.deadline()) limit = std::min(limit, *due - clock_.now());
  if (const auto due = probe_.deadline()) limit = std::min(limit, *due - monotonic_now());
  if (cpu_) limit = std::min(limit, cpu_->due() - monotonic_now());
  limit = std::max(std::min(limit, board_.deadline() - clock_.now()), Duration::zero());
  const bool stood_still = clock_.sleep(limit, [&] {
    wait_readable({signals_.descriptor(), keeper_.descriptor(), probe_.descriptor(),
                   inspector_.descriptor(), peers_.descriptor(), power_ ? power_->descriptor() : -1,
                   supervision_.errands ? supervision_.errands->descriptor() : -1},
                  limit);
  });
  if (stood_still) probe_.restart_patience();
}

void Supervisor::decide(const policy::Event& event) {
  for (const auto& action : policy_.on(event, clock_.now())) {
    std::visit([this](const auto& kind) { act(kind); }, action);
  }
  if (policy_.retries() > run_.fate.retries) last_failure_ = cause_of(policy_.last_failure());
  log_.update(policy_);
}

const ClockAnchor& Supervisor::begin(const std::string& no_gpu_reason) {
  if (start_) return *start_;
  const ClockAnchor& start = start_.emplace(ClockAnchor::now());
  if (supervision_.start_sampling) {
    probe::StartSampling sampling = supervision_.start_sampling(start);
    sampling.no_gpu_reason = no_gpu_reason;
    probe_.send(sampling);
  }
  return start;
}

void Supervisor::run_unguarded(const std::string& no_gpu_reason) {
  begin(no_gpu_reason);
  decide(policy::Unguarded{});
}

void Supervisor::on_signal(int signal) {
  if (signal == SIGTSTP && supervision_.attached) {
    log_.say({"Ctrl-Z would leave the job unguarded or frozen; Ctrl-C lets go of it"});
  } else if (signal == SIGTSTP) {
    suspend(false);
  } else if (is_cancellation(signal)) {
    decide(policy::Cancel{signal});
  } else {
    keeper_.send(keeper::SignalTrainers{signal});
  }
}

void Supervisor::suspend(bool with_pipeline) {
  keeper_.send(keeper::Suspend{});
  foreground_.take_back();
  clock_.sleep(Duration::zero(), [&] { stop_as_by_terminal(with_pipeline); });
  probe_.restart_patience();
  foreground_.lend();
  keeper_.send(keeper::Continue{});
}

}  // namespace jobwarden
