#pragma once

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/core/names.hpp"
#include "base/core/time.hpp"
#include "node/gpu/simulation.hpp"

namespace jobwarden {

enum class OnHot : std::uint8_t { automatic, restart, freeze };
inline constexpr auto on_hot_name = name_values<OnHot>("auto", "restart", "freeze");

struct DeviceChoice {
  enum class Kind : std::uint8_t { automatic, cuda, cpu };
  Kind kind = Kind::automatic;
  std::optional<int> index;

  /// "auto", "cuda", "cuda:N" or "cpu".
  static Result<DeviceChoice> parse(std::string_view text);
};

/// What the user set. Where nothing was, the card's own limits and the defaults apply.
struct Thresholds {
  std::optional<double> pause_c;
  std::optional<double> resume_c;
  std::optional<double> critical_c;
  std::optional<double> memory_pause_c;
};

/// docs/guard.md explains each.
struct GuardOptions {
  bool enabled = true;
  DeviceChoice device;
  std::vector<std::string> gpus;
  Thresholds thresholds;
  Duration poll_interval = std::chrono::seconds(1);
  std::optional<Duration> telemetry_timeout;
  std::optional<Simulation> simulation;

  OnHot on_hot = OnHot::automatic;
  bool switch_on_thermal = false;
  std::optional<int> max_restarts;
  std::optional<Duration> max_cooling;

  std::string checkpoint_dir = "checkpoints";
  Duration checkpoint_grace = std::chrono::seconds(30);
  int checkpoint_signal = SIGUSR1;
  std::vector<std::string> resume_args = {"--resume-from-checkpoint", "auto"};
  std::vector<std::string> cpu_args = {"--device", "cpu"};
  bool resume = false;

  std::optional<Duration> time_limit;
  std::optional<Duration> save_before;
  bool requeue = false;
  std::optional<Duration> checkpoint_every;
  int retries = 0;
  std::optional<Duration> hang_timeout;
  bool cap_power = false;
  bool attached = false;  ///< The job is running already, and is not ours to end.

  /// Whether the user has as good as said that the job checkpoints.
  bool expects_checkpoints() const {
    return time_limit || save_before || requeue || checkpoint_every || retries > 0 || hang_timeout;
  }

  /// Always leaves room for a poll, or a healthy sensor would count as lost.
  Duration effective_telemetry_timeout() const;
};

}  // namespace jobwarden
