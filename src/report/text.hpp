#pragma once

#include <string>

#include "job/job_report.hpp"

namespace jobwarden {

/// The terminal summary of one job.
std::string to_text(const JobReport& report);

}  // namespace jobwarden
