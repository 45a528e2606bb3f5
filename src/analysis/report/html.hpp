#pragma once

#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// One page that needs no other file and no network. All but its charts can be read without
/// JavaScript, as in a mail program.
std::string to_html(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone);

/// Any such page. `markup` goes into its <main>.
std::string offline_page(std::string_view title, std::string_view markup, std::string_view script);

/// What goes into a job's <main>: #summary, #charts, #details, and the charts' data as the JSON
/// element #data. It has no style and no code.
std::string job_page_body(const JobReport& report, const Catalogue& catalogue,
                          const TimeZone& zone);

/// The CSS and the JavaScript of any page, with uPlot's. The script goes after the body.
std::string page_style();
std::string page_script();

/// False in a build that could not get uPlot.
bool html_has_charts();

}  // namespace jobwarden
