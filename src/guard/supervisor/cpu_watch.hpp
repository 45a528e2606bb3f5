#pragma once

#include <algorithm>

#include "base/os/clock.hpp"
#include "node/sources/job_processes.hpp"

namespace jobwarden {

/// Tells a job that works on a CPU from one that only waits.
class CpuWatch {
 public:
  CpuWatch(pid_t keeper, Duration hang_timeout) : processes_({keeper}), timeout_(hang_timeout) {}

  /// On the monotonic clock.
  Duration due() const { return due_; }

  /// Whether it has done a share of work since this was last true.
  bool has_worked() {
    using namespace std::chrono_literals;
    if (monotonic_now() < due_) return false;
    due_ = monotonic_now() + std::clamp<Duration>(timeout_ / 8, 10ms, 5s);
    const auto snapshot = processes_.take_snapshot();
    // What cannot be measured is not taken for a hang.
    if (!snapshot) return true;
    // A launcher that polls its hung ranks uses a little, too.
    if (std::chrono::abs(snapshot->cpu_time - counted_) < timeout_ / 100) return false;
    counted_ = snapshot->cpu_time;
    return true;
  }

 private:
  JobProcesses processes_;
  Duration timeout_;
  Duration due_{};
  Duration counted_{};
};

}  // namespace jobwarden
