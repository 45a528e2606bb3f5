#pragma once

#include "base/os/clock.hpp"

namespace jobwarden {

/// The time during which this process was running. Ctrl-Z or a scheduler's suspend must not use
/// up the grace time or pass for lost telemetry.
class AwakeClock {
 public:
  /// The longest that the caller may sleep between two looks.
  static constexpr Duration kLongestSleep = std::chrono::seconds(1);

  Duration now() const { return monotonic_now() - origin_; }

  /// Runs `sleep`, and leaves out what it takes beyond `expected`. True if that was much.
  template <class Sleep>
  bool sleep(Duration expected, Sleep sleep) {
    const Duration before = monotonic_now();
    sleep();
    const Duration excess = monotonic_now() - before - expected;
    if (excess < std::chrono::milliseconds(250)) return false;
    origin_ += excess;
    return true;
  }

 private:
  Duration origin_ = monotonic_now();
};

}  // namespace jobwarden
