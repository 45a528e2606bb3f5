#pragma once

#include <span>
#include <vector>

#include "model/job/job_report.hpp"

namespace jobwarden {

/// What several records add up to. A sum is missing if one of its parts is.
struct RecordsTotal {
  std::size_t attempts = 0;
  Duration time{};  ///< Records that overlap count once.
  std::optional<double> node_hours;
  std::optional<double> gpu_hours;
  std::optional<double> measured_j;
};

/// Nothing unless these are records of several attempts of one job.
std::optional<RecordsTotal> total_of_attempts(std::span<const JobReport* const> records);

}  // namespace jobwarden
