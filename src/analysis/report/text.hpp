#pragma once

#include <string>

#include "model/job/job_report.hpp"

namespace jobwarden {

/// The terminal summary of one job, within 80 columns.
std::string to_text(const JobReport& report, bool in_colour = false);

}  // namespace jobwarden
