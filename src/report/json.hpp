#pragma once

#include <span>
#include <string>

#include "job/job_report.hpp"

namespace jobwarden {

/// The user's JSON, schema 1.
std::string to_json(const JobReport& report);

/// An array of the same.
std::string to_json(std::span<const JobReport> reports);

}  // namespace jobwarden
