#pragma once

#include <span>
#include <string>

#include "job/job_totals.hpp"
#include "report/comparison.hpp"

namespace jobwarden {

/// The user's JSON, schema 1.
std::string to_json(const JobReport& report);

/// An array of the same.
std::string to_json(std::span<const JobReport> reports);

std::string to_json(const Usage& usage);
std::string to_json(const Comparison& comparison);

}  // namespace jobwarden
