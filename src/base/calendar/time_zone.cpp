#include "base/calendar/time_zone.hpp"

#include <absl/time/time.h>

#include <cstdlib>

#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

absl::Time for_abseil(Time time) { return absl::FromUnixNanos(time.time_since_epoch().count()); }
Time from_abseil(absl::Time time) { return Time(Duration(absl::ToUnixNanos(time))); }

}  // namespace

struct TimeZone::Rules {
  absl::TimeZone zone;
};

TimeZone::TimeZone(const Rules& rules) : rules_(std::make_shared<Rules>(rules)) {}

TimeZone TimeZone::utc() { return TimeZone({absl::UTCTimeZone()}); }

TimeZone TimeZone::local() {
  absl::TimeZone zone = absl::LocalTimeZone();
  // Abseil takes a rule such as TZ=CET-1CEST for UTC. Only the C library knows those.
  if (zone == absl::UTCTimeZone() && std::getenv("TZ") != nullptr)
    absl::LoadTimeZone("libc:localtime", &zone);
  return TimeZone({zone});
}

Result<TimeZone> TimeZone::named(std::string_view name) {
  if (const auto offset = parse_utc_offset(name))
    return TimeZone({absl::FixedTimeZone(static_cast<int>(to_seconds(*offset)))});
  if (absl::TimeZone zone; !name.starts_with('/') && absl::LoadTimeZone(std::string(name), &zone))
    return TimeZone({zone});
  return because("expected UTC, an offset such as +01:00, or a zone such as Europe/Oslo, found {}",
                 excerpt(name));
}

std::optional<Time> TimeZone::time_of(LocalTime shown) const {
  const auto found = rules_->zone.At(absl::CivilSecond() + shown.time_since_epoch().count());
  if (found.kind != absl::TimeZone::TimeInfo::UNIQUE) return std::nullopt;
  return from_abseil(found.pre);
}

Time TimeZone::start_of_next_month(Time time) const {
  const absl::TimeZone zone = rules_->zone;
  return from_abseil(absl::FromCivil(absl::ToCivilMonth(for_abseil(time), zone) + 1, zone));
}

std::string TimeZone::format(Time time, const char* pattern) const {
  return absl::FormatTime(pattern, for_abseil(time), rules_->zone);
}

}  // namespace jobwarden
