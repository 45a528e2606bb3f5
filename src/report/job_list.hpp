#pragma once

#include <span>
#include <string>

#include "job/job_report.hpp"

namespace jobwarden {

std::string job_list_text(std::span<const JobReport> reports);
std::string job_list_csv(std::span<const JobReport> reports);

}  // namespace jobwarden
