#pragma once

#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// One page that needs no other file and no network. All but its charts can be read without
/// JavaScript, as in a mail program.
std::string to_html(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone);

/// False in a build that could not get uPlot.
bool html_has_charts();

}  // namespace jobwarden
