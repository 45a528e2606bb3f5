#pragma once

#include "model/job/job_report.hpp"
#include "model/job/profile.hpp"

namespace jobwarden {

/// What a job's readings come to. Only judge() makes a report of it.
struct Aggregation {
  JobReport figures;  ///< Without efficiencies and findings.
  Profile profile;
};

}  // namespace jobwarden
