#pragma once

#include <optional>
#include <string_view>

#include "model/job/job_report.hpp"

/// The names with a dot that a rule can use: "gpu_temperature.max", "requested.memory_gb".
namespace jobwarden {

bool names_a_request(std::string_view name);

/// In the JSON's unit. Nothing if the job lacks it.
std::optional<double> dotted_figure(const JobReport& report, std::string_view name);

}  // namespace jobwarden
