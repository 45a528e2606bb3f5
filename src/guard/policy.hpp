#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "guard/policy_messages.hpp"
#include "job/job.hpp"

namespace jobwarden {

constexpr int kExitThermalAbort = 2;
constexpr int kExitTelemetryLost = 3;

struct Outcome {
  JobState state = JobState::unknown;
  int exit_code = 0;
};

/// The guard's state machine. It does no I/O and reads no clock: `now` counts from its creation.
class Policy {
 public:
  Policy(GuardOptions options, bool job_spans_nodes);

  std::vector<policy::Action> on(const policy::Event& event, Duration now);

  /// When a Tick is due.
  std::optional<Duration> deadline() const;

  /// Set once the run is over.
  std::optional<Outcome> outcome() const;

  int pause_events() const { return pause_events_; }
  int unacknowledged_kills() const { return unacknowledged_kills_; }
  Duration paused() const { return paused_; }

 private:
  enum class Phase : std::uint8_t {
    starting,  // Waiting for the first poll.
    running,
    checkpointing,  // Asked to save; waiting for the answer.
    killing,        // Waiting for the last process to go.
    cooling,        // No process is left.
    frozen,
    lingering,    // The job exited; what it left gets a moment to follow.
    terminating,  // Signalled to end; killed at the deadline.
    done
  };
  /// Why the job is being stopped. A later one overrides an earlier.
  enum class Reason : std::uint8_t { heat, blindness, switch_to_cpu, final };

  void handle(const policy::Heats& heats);
  void handle(policy::Unguarded event);
  void handle(policy::Cancel cancel);
  void handle(policy::Tick /*event*/) {}
  void handle(keeper::NoHandler event);
  void handle(keeper::NoRoom event);
  void handle(keeper::Asked event);
  void handle(keeper::CheckpointEnded ended);
  void handle(keeper::Exited exited);
  void handle(keeper::Gone event);

  void on_hot(const GpuHeat& hottest);
  void on_critical(const GpuHeat& hottest);
  void on_cool(const GpuHeat& hottest);
  void on_blind();
  void on_phase_deadline();
  void check_deadlines();
  void say_still_cooling(const GpuHeat& hottest);

  void stop_job(Reason reason);
  void end_run(Outcome outcome);
  void freeze();
  void kill();
  void after_job_stopped();
  void launch(bool on_cpu);
  void enter(Phase phase, std::optional<Duration> limit = std::nullopt);
  void warn_if_unacknowledged();

  bool is_paused() const { return phase_ == Phase::cooling || phase_ == Phase::frozen; }
  bool is_watching() const;
  bool may_freeze_instead() const;
  std::optional<Duration> blind_at() const;
  std::optional<Duration> cooling_limit_at() const;

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    actions_.emplace_back(policy::Say{fmt::format(format, std::forward<Args>(args)...), false});
  }
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    actions_.emplace_back(policy::Say{fmt::format(format, std::forward<Args>(args)...), true});
  }

  GuardOptions options_;
  bool job_spans_nodes_;
  Duration now_{};
  std::vector<policy::Action> actions_;

  Phase phase_ = Phase::starting;
  Duration phase_began_{};
  std::optional<Duration> phase_deadline_;
  Reason reason_ = Reason::heat;
  Outcome outcome_;  // Decided once the reason is final.

  bool guarding_ = true;
  std::map<int, Duration> last_valid_;  // By GPU.
  std::string sensor_problem_ = "the sensors do not answer";
  bool blind_ = false;

  bool root_alive_ = false;
  bool answer_owed_ = false;  // A checkpoint request has not been acknowledged.
  bool was_asked_ = false;    // It has reached the job, which a hung folder can prevent.
  Duration thawed_at_{};
  int launches_ = 0;
  int pause_events_ = 0;
  int unacknowledged_kills_ = 0;
  Duration paused_{};
  Duration said_cooling_at_{};
};

}  // namespace jobwarden
