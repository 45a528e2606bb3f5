#pragma once

#include "base/calendar/time_zone.hpp"

namespace jobwarden {

/// Epoch seconds (or ms, us, ns, told apart by size), ISO 8601, or a date with the year last
/// that can be read in only one way.
/// `zone` is for a time that names none, and `previous` as for TimeZone::time_of().
Result<Time> parse_time(std::string_view text, const TimeZone& zone,
                        std::optional<Time> previous = std::nullopt);

/// "Z", "+01", "+0100" or "-03:30".
std::optional<Duration> parse_utc_offset(std::string_view text);

}  // namespace jobwarden
