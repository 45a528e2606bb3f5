#pragma once

// The thermal guard as a library; docs/library.md is its manual. A broken rule throws
// std::invalid_argument.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace jobwarden {

/// Neither NVML nor nvidia-smi gives a valid temperature.
class GPUTelemetryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Takes one line of text. If empty, the lines go to standard error.
using LogFunction = std::function<void(const std::string&)>;

/// Runs nvidia-smi, for at most 5 s. Throws GPUTelemetryError.
double read_temperature_from_nvidia_smi(int nvml_device_index = 0);

struct GPUTempSupervisorOptions {
  bool enabled = true;
  std::string device = "cuda";
  int nvml_device_index = 0;
  double pause_threshold_c = 90.0;
  double resume_threshold_c = 80.0;
  std::optional<double> critical_threshold_c = std::nullopt;
  double poll_interval_seconds = 30.0;
  std::string checkpoint_dir = "checkpoints";
  double checkpoint_grace_seconds = 30.0;
  bool switch_on_thermal = false;
  std::vector<std::string> child_argv = {};
  /// Without one the job inherits this process's environment.
  std::optional<std::map<std::string, std::string>> child_env = std::nullopt;
  /// Called on the thread that calls run(). The guard does not wait for it.
  LogFunction log_fn = nullptr;
};

/// Runs a job in other processes: when the GPU is hot the job checkpoints, is killed, and is
/// launched again once the GPU is cool.
class GPUTempSupervisor {
 public:
  explicit GPUTempSupervisor(GPUTempSupervisorOptions options);
  GPUTempSupervisor(GPUTempSupervisor&&) noexcept;
  GPUTempSupervisor& operator=(GPUTempSupervisor&&) noexcept;
  ~GPUTempSupervisor();

  /// Returns the job's exit code, 2 after a thermal abort, or 128 + the signal that cancelled it.
  /// On lost telemetry it stops the job and throws GPUTelemetryError. On the main thread it
  /// handles signals until it returns.
  int run();

  /// Ends a run() on another thread as SIGTERM would; if none has begun, the next one.
  void cancel();

  /// The signal that cancelled the last run(), or 0.
  int cancelled_by() const;

  /// 0 when inactive, or while the GPU is powered down. Throws GPUTelemetryError.
  double read_temperature_c() const;

  /// Enabled, for a CUDA device, and a GPU is present.
  bool is_active() const;
  double pause_threshold_c() const;
  double resume_threshold_c() const;
  std::optional<double> critical_threshold_c() const;
  double poll_interval_seconds() const;
  double checkpoint_grace_seconds() const;
  bool switch_on_thermal() const;

  /// Over all runs so far. Safe from any thread.
  int total_pause_events() const;
  double total_paused_seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct GPUTempCheckResult {
  double temp_c = 0;  ///< The last reading: after a pause, the cool one.
  bool paused = false;
  double pause_duration_s = 0;
  int checks_during_pause = 0;
  bool critical_seen = false;

  /// "none", "thermal_pause_<seconds>s" or "thermal_pause_critical_<seconds>s".
  std::string repair_action() const;
};

struct GPUTemperatureGuardOptions {
  bool enabled = true;
  std::string device = "cuda";
  int nvml_device_index = 0;
  double pause_threshold_c = 90.0;
  double resume_threshold_c = 80.0;
  std::optional<double> critical_threshold_c = std::nullopt;
  double poll_interval_seconds = 30.0;
  LogFunction log_fn = nullptr;
  /// Called ten times a second while waiting. What it throws ends the wait.
  std::function<void()> while_waiting = nullptr;
};

/// For use inside a training loop: waits, in place, while the GPU is hot.
class GPUTemperatureGuard {
 public:
  explicit GPUTemperatureGuard(GPUTemperatureGuardOptions options);
  GPUTemperatureGuard(GPUTemperatureGuard&&) noexcept;
  GPUTemperatureGuard& operator=(GPUTemperatureGuard&&) noexcept;
  ~GPUTemperatureGuard();

  /// At or above the pause threshold, blocks until below the resume threshold. `context` goes
  /// into the log. Throws GPUTelemetryError if the sensors stay silent for two seconds.
  GPUTempCheckResult wait_until_safe(const std::string& context = "");

  /// 0 when inactive. Throws GPUTelemetryError.
  double read_temperature_c();

  bool is_active() const;
  double pause_threshold_c() const;
  double resume_threshold_c() const;
  std::optional<double> critical_threshold_c() const;
  double poll_interval_seconds() const;
  std::optional<double> last_temperature_c() const;
  int total_pause_events() const;
  double total_paused_seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace jobwarden

#pragma GCC visibility pop
