#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_totals.hpp"

namespace jobwarden {

/// The total's leading figures.
std::string usage_tiles(const Usage& usage);

/// With `address_of`, each row's first label is a link to that.
std::string usage_html_table(
    const Usage& usage, const std::function<std::string(const UsageRow&)>& address_of = nullptr);

/// One page that needs no other file, no network and no JavaScript.
std::string usage_page(const Usage& usage, std::optional<Time> since, std::optional<Time> until,
                       const TimeZone& zone);

}  // namespace jobwarden
