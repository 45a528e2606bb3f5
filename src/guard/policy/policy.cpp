#include "guard/policy/policy.hpp"

#include <algorithm>
#include <csignal>

namespace jobwarden {
namespace {

constexpr Duration kLeftoversEnd = std::chrono::seconds(1);
// A scheduler or a shell signals all of a job's processes, and may get to us last.
constexpr Duration kLatestCancel = std::chrono::milliseconds(500);

constexpr Outcome kThermalAbort{JobState::thermal_abort, kExitThermalAbort};
constexpr Outcome kTelemetryLost{JobState::telemetry_lost, kExitTelemetryLost};

}  // namespace

std::vector<policy::Action> Policy::on(const policy::Event& event, Duration now) {
  if (done_) return {};
  if (job_.is(State::running)) unsaved_.add(now - orders_.now());
  orders_.set_time(now);
  if (!job_.is(State::running)) hang_.start_anew();
  std::visit([this](const auto& kind) { handle(kind); }, event);
  follow_job();
  check_deadlines();
  follow_job();
  follow_errands();
  follow_peers();
  launch_when_due();
  // A new launch has to wait for a process that is stuck in the kernel, but our exit need not.
  if (job_.is_stuck() && cause_ == Cause::blindness && !outcome_) outcome_ = kTelemetryLost;
  done_ = outcome_ && !may_be_cancelled_until_ && (job_.is(State::absent) || job_.is_stuck());
  pauses_.note_saving(cause_ && is_watching() && !is_held());
  pauses_.update(is_held(), job_.is(State::frozen), cause_ == Cause::blindness);
  answer_errands();
  return orders_.take();
}

policy::Deadline Policy::deadline() const {
  if (done_) return std::nullopt;
  return policy::earliest({job_.deadline(), stopper_.deadline(), pauses_.deadline(), blind_at(),
                           cooling_limit_at(), may_be_cancelled_until_, save_at(), time_limit_at(),
                           hung_at(), if_ahead(failure_stands_at_),
                           if_ahead(relaunches_.retry_at()), if_ahead(owners_pause_.ends_at())});
}

policy::Deadline Policy::guard_returns_at() const {
  return guarding_ && cause_ == Cause::owner && !outcome_ ? owners_pause_.ends_at() : std::nullopt;
}

policy::Deadline Policy::blind_at() const {
  if (const auto since = guard_returns_at())
    return std::max(sensors_.blind_at(), *since + options_.effective_telemetry_timeout());
  if (!is_watching() || cause_ == Cause::blindness) return std::nullopt;
  return sensors_.blind_at();
}

policy::Deadline Policy::cooling_limit_at() const {
  const auto since = is_held() ? pauses_.held_since() : guard_returns_at();
  if (!since || !options_.max_cooling) return std::nullopt;
  return *since + *options_.max_cooling;
}

bool Policy::is_held() const { return cause_ && is_watching() && stands_still(); }

void Policy::check_deadlines() {
  if (orders_.has_passed(may_be_cancelled_until_)) may_be_cancelled_until_.reset();
  if (orders_.has_passed(blind_at())) on_blind();
  if (orders_.has_passed(cooling_limit_at())) {
    const bool blind = cause_ == Cause::blindness;
    orders_.warn("{} within --max-cooling-seconds; giving up",
                 blind ? "the sensors did not return" : "the GPU did not cool down");
    outcome_ = blind ? kTelemetryLost : kThermalAbort;
    stop(Cause::abort);
  }
  stopper_.check_deadlines();
  job_.check_deadline();
  check_for_hang();
  check_time_limit();
}

// Why to stop.

void Policy::handle(policy::Unguarded /*event*/) {
  if (!is_starting()) return;
  guarding_ = false;
  go_on();
}

void Policy::handle(const policy::Heats& heats) {
  // During its owner's pause, the GPU's heat is somebody else's.
  if ((!is_watching() && !owners_pause_is_over()) || heats.gpus.empty()) return;
  const bool all_valid = sensors_.read(heats, orders_.now());
  const GpuHeat& hottest = *std::ranges::max_element(heats.gpus, {}, &GpuHeat::rank);
  heat_text_ = all_valid
                   ? fmt::format("{}, and must be below {:g} °C", hottest.text, hottest.resume_c)
                   : "a GPU's temperature cannot be read";
  if (cause_ == Cause::owner) {
    if (all_valid && hottest.heat != Heat::critical) go_on_after_owners_pause(&hottest);
    return;
  }
  if (options_.attached && is_starting() && all_valid) {
    go_on();
    launch_when_due();
  }
  if (all_valid && cause_ == Cause::blindness && is_held()) {
    cause_.reset();
    stop(Cause::heat);
  }
  if (hottest.heat == Heat::critical) {
    on_critical(hottest);
  } else if (is_starting() && !all_valid) {
    on_blind();
  } else if (is_held() && all_valid && hottest.heat == Heat::cool) {
    pauses_.note_cool(hottest, relaunches_.none_yet());
    go_on();
  } else if (is_held() && all_valid) {
    pauses_.note_still_hot(hottest);
  } else if (!cause_ && hottest.heat == Heat::hot) {
    pauses_.note_hot(hottest, is_starting());
    stop(Cause::heat);
  } else if (is_starting()) {
    go_on();
  }
}

void Policy::on_critical(const GpuHeat& hottest) {
  orders_.give(policy::Record{GuardEventKind::critical, hottest});
  if (options_.switch_on_thermal) {
    orders_.warn("{}, which is critical: moving the job to the CPU", hottest.text);
    orders_.give(policy::Record{GuardEventKind::switch_to_cpu, hottest});
    stop(Cause::switch_to_cpu);
  } else {
    orders_.warn("{}, which is critical: ending the run", hottest.text);
    outcome_ = kThermalAbort;
    stop(Cause::abort);
  }
}

void Policy::on_blind() {
  if (cause_ == Cause::owner) end_owners_pause();
  sensors_.announce_loss(orders_, is_starting(), options_.attached);
  stop(Cause::blindness);
}

void Policy::handle(policy::Cancel cancel) {
  const bool ended_by_itself =
      outcome_ && (outcome_->state == JobState::completed || outcome_->state == JobState::failed);
  if (std::exchange(may_be_cancelled_until_, std::nullopt) || !ended_by_itself)
    outcome_ = {JobState::cancelled, 128 + cancel.signal};
  cause_ = Cause::cancel;
  job_.wait_anew();
  stopper_.cancel(cancel);
}

void Policy::stop(Cause cause) {
  cause = std::max(cause_.value_or(cause), cause);
  cause_ = cause;
  job_.wait_anew();
  stopper_.stop(policy::way_for(cause, options_.on_hot, pauses_.relaunch_is_dear()));
  if (job_.is(State::absent)) after_job_stopped();
}

// Whether to go on.

void Policy::follow_job() {
  if (const auto code = stopper_.take_own_exit()) on_own_exit(*code);
  // What its exit means comes first.
  if (gone_ && !stopper_.is_deciding()) {
    gone_ = false;
    went_with_work_saved_ = stopper_.work_is_saved();
    stopper_.on(keeper::Gone{});
    hang_.note_helper(false);
    if (stopper_.take_exit_after_save()) {
      schedule_.note_exit_after_save(job_.age());
      relaunches_.excuse_next();
    } else if (cause_ == Cause::owner && !failure_) {
      relaunches_.excuse_next();
    }
    job_.note_gone();
    after_job_stopped();
  }
  if (failure_ && job_.is(State::absent) && !if_ahead(failure_stands_at_)) judge_failure();
}

void Policy::on_own_exit(int code) {
  // It has failed for the lack of its other ranks, a moment before our own kill.
  if (code != 0 && peers_.exist() && job_.is(State::leaving)) return;
  if (!outcome_ && relaunches_.tries_again(orders_)) {
    job_.kill();
    return;
  }
  if (code == 0) {
    outcome_ = {JobState::completed, code};
  } else if (!failure_) {
    fail({JobState::failed, code});
  }
  if (code == 128 + SIGTERM || code == 128 + SIGHUP)
    may_be_cancelled_until_ = orders_.now() + kLatestCancel;
  // A helper that is left over saves on SIGTERM.
  job_.linger(code != 0, stopper_.helper_present() ? options_.checkpoint_grace : kLeftoversEnd);
}

void Policy::after_job_stopped() {
  if (outcome_ || failure_) return;
  if (cause_ == Cause::blindness) {
    outcome_ = kTelemetryLost;
  } else if (cause_ == Cause::switch_to_cpu) {
    guarding_ = false;
    orders_.give(policy::StopPolling{});
    go_on();
  } else if (relaunches_.are_used_up()) {
    orders_.warn("the job has used up its --max-restarts ({}); giving up",
                 options_.max_restarts.value_or(0));
    outcome_ = kThermalAbort;
  } else if (!cause_) {
    go_on();
  }
}

void Policy::go_on() {
  if (std::exchange(cause_, std::nullopt) == Cause::switch_to_cpu) {
    relaunches_.move_to_cpu();
    launch_is_for_heat_ = false;
  }
  stopper_.let_go();
  may_launch_ = true;
}

void Policy::launch_when_due() {
  if (!may_launch_ || !job_.is(State::absent) || cause_ || outcome_ || failure_ ||
      if_ahead(relaunches_.retry_at()))
    return;
  if (!relaunches_.repeats_as_typed()) {
    if (!peers_.let_launch()) return;
    peers_.note_launch();
  }
  const bool is_first = relaunches_.none_yet();
  const policy::Launch launch = relaunches_.next();
  pauses_.note_launch(std::exchange(launch_is_for_heat_, true) && !is_first &&
                      !launch.after_failure);
  schedule_.note_launch(orders_.now());
  unsaved_.note_launch();
  hang_.start_anew();
  training_is_over_ = false;
  job_.launch(launch);
}

}  // namespace jobwarden
