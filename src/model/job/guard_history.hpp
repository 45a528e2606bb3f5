#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/core/names.hpp"
#include "base/core/time.hpp"
#include "model/job/gpu_fault.hpp"

namespace jobwarden {

enum class GuardEventKind : std::uint8_t {
  pause,
  resume,
  critical,
  switch_to_cpu,
  telemetry_lost,
  user_pause,
  user_resume,
  gpu_fault
};
inline constexpr auto event_name =
    name_values<GuardEventKind>("pause", "resume", "critical", "switch_to_cpu", "telemetry_lost",
                                "user_pause", "user_resume", "gpu_fault");

struct GuardEvent {
  Time time;
  GuardEventKind kind = GuardEventKind::pause;
  std::optional<double> temp_c;
  std::optional<std::string> node;    ///< Set if the job had several guards.
  std::optional<std::string> gpu;     ///< The card that `temp_c` is of, as its series is called.
  std::optional<std::string> sensor;  ///< Which of its sensors.
  std::optional<double> threshold_c;  ///< What `temp_c` was held against.
  std::optional<GpuFault> fault;

  bool operator==(const GuardEvent&) const = default;
};

/// How one card was held under its usual power limit.
struct PowerCapping {
  std::string gpu;
  std::optional<std::string> node;  ///< Set if the job had several guards.
  Duration time{};
  double usual_w = 0;
  double lowest_w = 0;
  double mean_w = 0;  ///< Over that time.

  bool operator==(const PowerCapping&) const = default;
};

/// What the guard did to a job, and what it saw happen to its GPUs.
struct GuardHistory {
  bool active = false;  ///< It watched temperatures.
  bool simulated = false;
  int total_pause_events = 0;
  Duration total_paused{};  ///< Frozen or ended, and waiting to go on.
  std::vector<GuardEvent> events;
  int unacknowledged_kills = 0;  ///< Times that the job was ended with its work perhaps unsaved.
  /// The thresholds of the card that pauses first.
  std::optional<double> pause_c;
  std::optional<double> resume_c;
  std::optional<double> critical_c;
  std::optional<Duration> total_saving;      ///< From each decision to pause until the job stood.
  std::optional<Duration> total_restarting;  ///< From each relaunch until the job was at work.
  std::vector<PowerCapping> cappings;

  bool says_anything() const { return active || !events.empty(); }

  /// What the pauses cost, as far as it is known.
  Duration total_lost() const {
    return total_saving.value_or(Duration{}) + total_paused + total_restarting.value_or(Duration{});
  }
  bool operator==(const GuardHistory&) const = default;
};

}  // namespace jobwarden
