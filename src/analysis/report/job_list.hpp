#pragma once

#include <span>
#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_totals.hpp"

namespace jobwarden {

/// `figures` has a heading for each of the rows' figures.
std::string job_list_text(std::span<const JobRow> jobs, const std::vector<std::string>& figures,
                          const TimeZone& zone);
std::string job_csv_heading(const std::vector<std::string>& figures);
std::string job_csv_lines(std::span<const JobRow> jobs);

/// The records of one job, a line for each.
std::string runs_in_brief(std::span<const JobReport> runs, const TimeZone& zone);

}  // namespace jobwarden
