#pragma once

#include <algorithm>
#include <chrono>
#include <string>
#include <string_view>

#include "base/core/result.hpp"

namespace jobwarden {

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::sys_time<Duration>;

/// The longest duration that an option or a file may give (30 years). Sums of a few still fit.
constexpr double kLongestSeconds = 1e9;

constexpr double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

constexpr Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

constexpr Duration capped_seconds(double seconds) {
  return from_seconds(std::min(seconds, kLongestSeconds));
}

/// A stretch of time, both ends included.
struct Span {
  Time start;
  Time end;

  Duration length() const { return end - start; }
  bool contains(Time time) const { return start <= time && time <= end; }
  Duration overlap(const Span& other) const {
    return std::max(Duration::zero(), std::min(end, other.end) - std::max(start, other.start));
  }
  bool operator==(const Span&) const = default;
};

/// From 1970 to 2200, which leaves room to add kLongestSeconds.
constexpr Span kPlausibleTimes{Time(), Time(std::chrono::seconds(7'258'118'400))};

/// "2026-01-05T10:00:00Z". Whole seconds, which every JSON tool can parse.
std::string format_utc(Time time);

/// "4.2 s", "3 min 05 s", "24 h 01 min".
std::string format_duration(Duration duration);

}  // namespace jobwarden
