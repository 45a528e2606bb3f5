#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/core/time.hpp"

namespace jobwarden {

/// What a clock on the wall shows.
using LocalTime = std::chrono::local_seconds;

/// Cheap to copy, and safe to share between threads.
class TimeZone {
 public:
  static TimeZone utc();
  /// The machine's, or that of $TZ.
  static TimeZone local();
  /// "UTC", "+01:00" or a name such as "Europe/Oslo".
  static Result<TimeZone> named(std::string_view name);

  /// Nothing if the clocks skipped that time, or showed it twice. In a log, the time of the row
  /// before, `previous`, says which of the two is meant.
  std::optional<Time> time_of(LocalTime shown, std::optional<Time> previous = std::nullopt) const;
  Time start_of_next_month(Time time) const;
  /// By a strftime pattern.
  std::string format(Time time, const char* pattern) const;

 private:
  struct Rules;  // Keeps Abseil's headers out of every other file.
  explicit TimeZone(const Rules& rules);

  std::shared_ptr<const Rules> rules_;
};

}  // namespace jobwarden
