#include "guard/policy.hpp"

#include <algorithm>

#include "os/signals.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using policy::Record;

constexpr Duration kFrozenWhileBlind = 10min;
constexpr Duration kCoolingNoticeEvery = 30s;
constexpr Duration kLeftoversFollow = 250ms;  // Time for a `tee` to write its last lines.
constexpr Duration kLeftoversEnd = 1s;
constexpr Duration kKillPatience = 30s;
constexpr Duration kLatestAnswer = 5min;  // After a thaw.

constexpr Outcome kThermalAbort{JobState::thermal_abort, kExitThermalAbort};
constexpr Outcome kTelemetryLost{JobState::telemetry_lost, kExitTelemetryLost};

}  // namespace

Policy::Policy(GuardOptions options, bool job_spans_nodes)
    : options_(std::move(options)), job_spans_nodes_(job_spans_nodes) {}

std::vector<policy::Action> Policy::on(const policy::Event& event, Duration now) {
  now_ = now;
  if (phase_ != Phase::done) std::visit([this](const auto& kind) { handle(kind); }, event);
  check_deadlines();
  return std::exchange(actions_, {});
}

std::optional<Outcome> Policy::outcome() const {
  return phase_ == Phase::done ? std::optional(outcome_) : std::nullopt;
}

// Deadlines.

std::optional<Duration> Policy::deadline() const {
  std::optional<Duration> earliest;
  for (const auto& due : {phase_deadline_, blind_at(), cooling_limit_at()}) {
    if (due && (!earliest || *due < *earliest)) earliest = due;
  }
  return earliest;
}

bool Policy::is_watching() const { return guarding_ && reason_ < Reason::switch_to_cpu; }

std::optional<Duration> Policy::blind_at() const {
  if (!is_watching() || blind_) return std::nullopt;
  Duration oldest = last_valid_.empty() ? Duration::zero() : Duration::max();
  for (const auto& [gpu, read_at] : last_valid_) oldest = std::min(oldest, read_at);
  return oldest + options_.effective_telemetry_timeout();
}

std::optional<Duration> Policy::cooling_limit_at() const {
  if (!is_paused() || blind_ || !options_.max_cooling) return std::nullopt;
  return phase_began_ + *options_.max_cooling;
}

void Policy::check_deadlines() {
  const auto passed = [&](std::optional<Duration> due) { return due && now_ >= *due; };
  if (passed(blind_at())) on_blind();
  if (passed(cooling_limit_at())) {
    warn("the GPU did not cool down within --max-cooling-seconds; giving up");
    end_run(kThermalAbort);
  }
  if (passed(phase_deadline_)) on_phase_deadline();
}

void Policy::on_phase_deadline() {
  switch (phase_) {
    case Phase::checkpointing:
      if (may_freeze_instead() && (!options_.checkpoint_option_named || !was_asked_)) {
        say("no checkpoint within {}; freezing the job instead",
            format_duration(options_.checkpoint_grace));
        freeze();
      } else {
        kill();
      }
      break;
    case Phase::frozen:
      end_run(kTelemetryLost);
      break;
    case Phase::lingering:
      warn("the job exited but left processes behind; they were ended");
      actions_.emplace_back(keeper::SignalAll{SIGTERM});
      enter(Phase::terminating, kLeftoversEnd);
      break;
    case Phase::terminating:
      kill();
      break;
    default:
      // Stuck in the kernel. A new launch has to wait for it, but our exit need not.
      warn("a process of the job is still there {} after SIGKILL", format_duration(kKillPatience));
      enter(reason_ == Reason::final || reason_ == Reason::blindness ? Phase::done
                                                                     : Phase::killing);
      if (reason_ == Reason::blindness) outcome_ = kTelemetryLost;
  }
}

// What the sensors say.

void Policy::handle(policy::Unguarded /*event*/) {
  if (phase_ != Phase::starting) return;
  guarding_ = false;
  launch(false);
}

void Policy::handle(const policy::Heats& heats) {
  if (!is_watching() || heats.gpus.empty()) return;
  std::map<int, Duration> last_valid;
  bool all_valid = true;
  for (const GpuHeat& gpu : heats.gpus) {
    const auto known = last_valid_.find(gpu.gpu);
    const bool valid = gpu.heat != Heat::unknown;
    last_valid[gpu.gpu] = valid || known == last_valid_.end() ? now_ : known->second;
    if (!valid) sensor_problem_ = gpu.text;
    all_valid = all_valid && valid;
  }
  last_valid_ = std::move(last_valid);
  if (all_valid) sensor_problem_ = "the sensors do not answer";
  if (all_valid && blind_ && phase_ == Phase::frozen) {
    blind_ = false;
    reason_ = Reason::heat;
    enter(Phase::frozen);
  }

  const GpuHeat& hottest = *std::ranges::max_element(
      heats.gpus, {}, [](const GpuHeat& gpu) { return std::pair(gpu.heat, gpu.temp_c); });
  if (hottest.heat == Heat::critical) {
    on_critical(hottest);
  } else if (phase_ == Phase::starting && !all_valid) {
    on_blind();
  } else if (is_paused()) {
    if (all_valid) hottest.heat == Heat::cool ? on_cool(hottest) : say_still_cooling(hottest);
  } else if (hottest.heat == Heat::hot) {
    on_hot(hottest);
  } else if (phase_ == Phase::starting) {
    launch(false);
  }
}

void Policy::on_hot(const GpuHeat& hottest) {
  if (phase_ != Phase::starting && phase_ != Phase::running) return;
  ++pause_events_;
  actions_.emplace_back(Record{GuardEventKind::pause, hottest.temp_c});
  say("{}: {} until it is below {:g} °C", hottest.text,
      phase_ == Phase::starting ? "waiting with the launch" : "pausing the job", hottest.resume_c);
  said_cooling_at_ = now_;
  stop_job(Reason::heat);
}

void Policy::on_critical(const GpuHeat& hottest) {
  actions_.emplace_back(Record{GuardEventKind::critical, hottest.temp_c});
  if (options_.switch_on_thermal) {
    warn("{}, which is critical: moving the job to the CPU", hottest.text);
    actions_.emplace_back(Record{GuardEventKind::switch_to_cpu, hottest.temp_c});
    stop_job(Reason::switch_to_cpu);
  } else {
    warn("{}, which is critical: ending the run", hottest.text);
    end_run(kThermalAbort);
  }
}

void Policy::on_cool(const GpuHeat& hottest) {
  actions_.emplace_back(Record{GuardEventKind::resume, hottest.temp_c});
  say("{}: {} the job after {}", hottest.text, launches_ == 0 ? "launching" : "resuming",
      format_duration(now_ - phase_began_));
  if (phase_ == Phase::cooling) {
    launch(false);
    return;
  }
  actions_.emplace_back(keeper::Thaw{});
  thawed_at_ = now_;
  enter(Phase::running);
}

void Policy::say_still_cooling(const GpuHeat& hottest) {
  if (now_ - said_cooling_at_ < kCoolingNoticeEvery) return;
  said_cooling_at_ = now_;
  say("still cooling after {}: {}, and must be below {:g} °C", format_duration(now_ - phase_began_),
      hottest.text, hottest.resume_c);
}

void Policy::on_blind() {
  blind_ = true;
  actions_.emplace_back(Record{GuardEventKind::telemetry_lost, std::nullopt});
  if (phase_ == Phase::starting) {
    warn(
        "cannot read the GPU temperature ({}); the job was not started (--no-guard runs it anyway)",
        sensor_problem_);
  } else {
    warn("no valid temperature for {} ({}): stopping the job",
         format_duration(options_.effective_telemetry_timeout()), sensor_problem_);
  }
  stop_job(Reason::blindness);
}

// Stopping and starting the job.

void Policy::end_run(Outcome outcome) {
  outcome_ = outcome;
  stop_job(Reason::final);
}

void Policy::stop_job(Reason reason) {
  reason_ = std::max(reason_, reason);
  const bool may_come_back = reason_ <= Reason::blindness;
  const bool only_freezes =
      options_.on_hot == OnHot::freeze || (options_.on_hot == OnHot::automatic && job_spans_nodes_);
  if (phase_ == Phase::starting || phase_ == Phase::cooling) {
    after_job_stopped();
  } else if (may_come_back &&
             (phase_ == Phase::frozen || (phase_ == Phase::running && only_freezes))) {
    freeze();
  } else if (phase_ == Phase::running || phase_ == Phase::frozen) {
    if (phase_ == Phase::frozen) actions_.emplace_back(keeper::Thaw{});
    actions_.emplace_back(keeper::RequestCheckpoint{may_freeze_instead()});
    answer_owed_ = true;
    was_asked_ = false;
    enter(Phase::checkpointing, options_.checkpoint_grace);
  } else if (phase_ == Phase::killing && !phase_deadline_) {
    enter(Phase::killing, kKillPatience);
  }
}

bool Policy::may_freeze_instead() const {
  return options_.on_hot == OnHot::automatic && reason_ <= Reason::blindness && root_alive_;
}

void Policy::freeze() {
  if (phase_ != Phase::frozen) actions_.emplace_back(keeper::Freeze{});
  if (blind_) say("the job stays frozen for up to 10 minutes, in case the sensor returns");
  enter(Phase::frozen, blind_ ? std::optional(kFrozenWhileBlind) : std::nullopt);
}

void Policy::kill() {
  actions_.emplace_back(keeper::Kill{});
  warn_if_unacknowledged();
  enter(Phase::killing, kKillPatience);
}

void Policy::warn_if_unacknowledged() {
  if (phase_ != Phase::checkpointing || !std::exchange(answer_owed_, false)) return;
  ++unacknowledged_kills_;
  if (phase_deadline_ && now_ < *phase_deadline_) {
    warn(
        "the job ended with no checkpoint acknowledged, before --checkpoint-grace-seconds ran out; "
        "its latest work may be lost");
    return;
  }
  warn(
      "the job was killed with no checkpoint acknowledged, so its latest work may be lost; if "
      "saving takes longer than {}, raise --checkpoint-grace-seconds",
      format_duration(options_.checkpoint_grace));
}

void Policy::after_job_stopped() {
  if (reason_ == Reason::heat && options_.max_restarts && launches_ > *options_.max_restarts) {
    warn("the job has used up its --max-restarts ({}); giving up", *options_.max_restarts);
    outcome_ = kThermalAbort;
    enter(Phase::done);
  } else if (reason_ == Reason::heat) {
    enter(Phase::cooling);
  } else if (reason_ == Reason::switch_to_cpu) {
    guarding_ = false;
    actions_.emplace_back(policy::StopPolling{});
    launch(true);
  } else {
    if (reason_ == Reason::blindness) outcome_ = kTelemetryLost;
    enter(Phase::done);
  }
}

void Policy::launch(bool on_cpu) {
  actions_.emplace_back(policy::Launch{launches_ > 0 || options_.resume, on_cpu});
  ++launches_;
  root_alive_ = true;
  answer_owed_ = false;

  reason_ = Reason::heat;
  enter(Phase::running);
}

void Policy::enter(Phase phase, std::optional<Duration> limit) {
  if (is_paused()) paused_ += now_ - phase_began_;
  phase_ = phase;
  phase_began_ = now_;
  phase_deadline_ = limit ? std::optional(now_ + *limit) : std::nullopt;
  if (phase == Phase::done) guarding_ = false;
}

// What the job and the user do.

void Policy::handle(keeper::NoHandler /*event*/) {
  if (phase_ != Phase::checkpointing) return;
  const std::string signal = signal_name(options_.checkpoint_signal);
  if (may_freeze_instead()) {
    answer_owed_ = false;
    say("nothing in the job catches {}; freezing it instead", signal);
    freeze();
  } else if (reason_ > Reason::blindness) {
    kill();
  } else {
    say("waiting for the job to catch {}", signal);
  }
}

void Policy::handle(keeper::NoRoom /*event*/) {
  if (phase_ != Phase::checkpointing) return;
  if (may_freeze_instead()) {
    answer_owed_ = false;
    say("the job has nowhere to save (see --checkpoint-dir); freezing it instead");
    freeze();
  } else {
    actions_.emplace_back(keeper::RequestCheckpoint{});
  }
}

void Policy::handle(keeper::Asked /*event*/) {
  was_asked_ = true;
  // The wait for a handler, or for another job in the same folder, is no time to save in.
  if (phase_ == Phase::checkpointing) phase_deadline_ = now_ + options_.checkpoint_grace;
}

void Policy::handle(keeper::CheckpointEnded ended) {
  const bool owed = ended.acknowledged && std::exchange(answer_owed_, false);
  if (phase_ == Phase::checkpointing) {
    if (owed) say("checkpoint acknowledged after {}", format_duration(now_ - phase_began_));
    kill();
  } else if (owed && (phase_ == Phase::frozen ||
                      (phase_ == Phase::running && now_ - thawed_at_ <= kLatestAnswer))) {
    // It was frozen while saving. If it now exits, that must not pass for the job's end.
    say("checkpoint acknowledged late, so the job restarts from it; --checkpoint-grace-seconds "
        "gives it more time");
    kill();
  }
}

void Policy::handle(keeper::Exited exited) {
  root_alive_ = false;
  if (phase_ == Phase::terminating ||
      (phase_ == Phase::killing && outcome_.state == JobState::cancelled)) {
    return;
  }
  const bool being_stopped = phase_ == Phase::checkpointing || phase_ == Phase::killing;
  if (being_stopped && exited.disturbed) return;
  // An exit that the freeze was too late for still followed our request.
  if (exited.disturbed) {
    kill();
    return;
  }
  if (answer_owed_ && phase_ == Phase::running && now_ - thawed_at_ <= options_.checkpoint_grace) {
    warn(
        "the job exited soon after a checkpoint request that it never acknowledged; if it stopped "
        "because of that, it has not finished");
  }
  outcome_ = {exited.code == 0 ? JobState::completed : JobState::failed, exited.code};
  reason_ = Reason::final;
  if (phase_ != Phase::killing) enter(Phase::lingering, kLeftoversFollow);
}

void Policy::handle(keeper::Gone /*event*/) {
  warn_if_unacknowledged();
  after_job_stopped();
}

void Policy::handle(policy::Cancel cancel) {
  const bool exited_by_itself =
      outcome_.state == JobState::completed || outcome_.state == JobState::failed;
  if (!exited_by_itself) outcome_ = {JobState::cancelled, 128 + cancel.signal};
  if (phase_ == Phase::starting || phase_ == Phase::cooling || phase_ == Phase::killing) {
    stop_job(Reason::final);
    return;
  }
  reason_ = Reason::final;
  // Signal 0 sends nothing, but the keeper still wakes whatever it had stopped.
  actions_.emplace_back(keeper::SignalAll{cancel.job_has_it ? 0 : cancel.signal});
  if (phase_ != Phase::terminating) enter(Phase::terminating, options_.checkpoint_grace);
}

}  // namespace jobwarden
