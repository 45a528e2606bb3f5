#pragma once

#include <chrono>
#include <ctime>

#include "base/core/time.hpp"

namespace jobwarden {

inline Time wall_now() { return std::chrono::system_clock::now(); }

/// Since boot, so the same in every process of the machine.
inline Duration monotonic_now() { return std::chrono::steady_clock::now().time_since_epoch(); }

inline Duration thread_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

/// Dates monotonic readings, so that a step of the wall clock changes no duration.
struct ClockAnchor {
  Time wall;
  Duration monotonic{};

  static ClockAnchor now() { return {wall_now(), monotonic_now()}; }
  Time date(Duration monotonic_reading) const { return wall + (monotonic_reading - monotonic); }

  void serialize(auto& archive) { archive(wall, monotonic); }
};

/// When next to do something that was due at `due`: in step, and skipping what was missed.
inline Duration next_in_step(Duration due, Duration step, Duration now) {
  return due + step * (std::max(now - due, Duration::zero()) / step + 1);
}

}  // namespace jobwarden
