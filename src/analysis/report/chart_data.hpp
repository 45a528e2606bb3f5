#pragma once

#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// What the scripts in page/ draw, as JSON that is safe inside a <script> element.
std::string chart_data(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone);

}  // namespace jobwarden
