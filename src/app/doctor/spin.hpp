#pragma once

#include <ctime>

namespace jobwarden {

/// Long enough for each event to have its turn on the hardware's counters.
inline constexpr double kSecondsForAllTurns = 0.2;

/// Uses this much CPU time, and returns how much exactly. A thread's events take turns only while
/// it runs, so sleeping would leave most of them uncounted.
inline double spin(double seconds) {
  const auto used = [] {
    timespec time{};
    ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
  };
  const double began = used();
  while (used() - began < seconds) {
  }
  return used() - began;
}

}  // namespace jobwarden
