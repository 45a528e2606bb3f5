#pragma once

#include "model/job/job_report.hpp"

namespace jobwarden {

/// Reduces the report's profile to plots whose size does not depend on the number of nodes.
Plots downsample(const JobReport& report);

}  // namespace jobwarden
