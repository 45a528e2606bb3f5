#include "base/calendar/time_zone.hpp"

#include <absl/time/time.h>

#include <array>
#include <cstdlib>
#include <ctime>

#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

absl::Time for_abseil(Time time) { return absl::FromUnixNanos(time.time_since_epoch().count()); }
Time from_abseil(absl::Time time) { return Time(Duration(absl::ToUnixNanos(time))); }

std::tm by_c_library(absl::Time time) {
  const std::time_t seconds = absl::ToTimeT(time);
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  return fields;
}

std::optional<Time> one_that_follows(Time first, Time second, std::optional<Time> previous) {
  constexpr Duration kLatestRow = std::chrono::minutes(1);
  constexpr Duration kLongestGap = std::chrono::hours(1);
  if (!previous) return std::nullopt;
  if (first + kLatestRow > *previous)
    return first <= *previous + kLongestGap ? std::optional(first) : std::nullopt;
  // Otherwise the row may only be late.
  const bool was_set_back =
      second + kLatestRow > *previous && second <= *previous + kLongestGap / 2;
  return was_set_back ? std::optional(second) : std::nullopt;
}

std::optional<Time> time_by_c_library(absl::CivilSecond shown, std::optional<Time> previous) {
  const absl::Time in_utc = absl::FromCivil(shown, absl::UTCTimeZone());
  std::optional<Time> found;
  for (const int hours_away : {-24, 24}) {
    const auto offset = by_c_library(in_utc + absl::Hours(hours_away)).tm_gmtoff;
    const absl::Time time = in_utc - absl::Seconds(offset);
    if (by_c_library(time).tm_gmtoff != offset) continue;
    if (found && found != from_abseil(time))
      return one_that_follows(*found, from_abseil(time), previous);
    found = from_abseil(time);
  }
  return found;
}

}  // namespace

struct TimeZone::Rules {
  /// Nothing if $TZ is a rule such as CET-1CEST, which Abseil would take for UTC.
  std::optional<absl::TimeZone> zone;

  absl::TimeZone near(absl::Time time) const {
    return zone ? *zone : absl::FixedTimeZone(static_cast<int>(by_c_library(time).tm_gmtoff));
  }
};

TimeZone::TimeZone(const Rules& rules) : rules_(std::make_shared<Rules>(rules)) {}

TimeZone TimeZone::utc() { return TimeZone({absl::UTCTimeZone()}); }

TimeZone TimeZone::local() {
  const char* setting = std::getenv("TZ");
  const absl::TimeZone zone = absl::LocalTimeZone();
  if (setting == nullptr || zone != absl::UTCTimeZone() || zone.name() == setting)
    return TimeZone({zone});
  ::tzset();
  return TimeZone(Rules{});
}

Result<TimeZone> TimeZone::named(std::string_view name) {
  if (const auto offset = parse_utc_offset(name))
    return TimeZone({absl::FixedTimeZone(static_cast<int>(to_seconds(*offset)))});
  if (absl::TimeZone zone; !name.starts_with('/') && absl::LoadTimeZone(std::string(name), &zone))
    return TimeZone({zone});
  return because("expected UTC, an offset such as +01:00, or a zone such as Europe/Oslo, found {}",
                 excerpt(name));
}

std::optional<Time> TimeZone::time_of(LocalTime shown, std::optional<Time> previous) const {
  const absl::CivilSecond civil = absl::CivilSecond() + shown.time_since_epoch().count();
  const auto& zone = rules_->zone;
  if (!zone) return time_by_c_library(civil, previous);
  const auto found = zone->At(civil);
  if (found.kind == absl::TimeZone::TimeInfo::REPEATED)
    return one_that_follows(from_abseil(found.pre), from_abseil(found.post), previous);
  if (found.kind != absl::TimeZone::TimeInfo::UNIQUE) return std::nullopt;
  return from_abseil(found.pre);
}

Time TimeZone::start_of_next_month(Time time) const {
  const absl::TimeZone now = rules_->near(for_abseil(time));
  const absl::CivilMonth next = absl::ToCivilMonth(for_abseil(time), now) + 1;
  return from_abseil(absl::FromCivil(next, rules_->near(absl::FromCivil(next, now))));
}

std::string TimeZone::format(Time time, const char* pattern) const {
  if (const auto& zone = rules_->zone) return absl::FormatTime(pattern, for_abseil(time), *zone);
  const std::tm fields = by_c_library(for_abseil(time));
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

}  // namespace jobwarden
