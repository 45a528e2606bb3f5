#pragma once

#include <string>

#include "base/calendar/time_zone.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

struct TextStyle {
  TimeZone zone = TimeZone::utc();
  bool in_colour = false;
  bool all_metrics = false;  ///< Also those that say nothing about the job.
};

/// The terminal summary of one job, within 80 columns.
std::string to_text(const JobReport& report, const TextStyle& style);

}  // namespace jobwarden
