#pragma once

#include <set>
#include <string>

#include "model/job/job_report.hpp"
#include "model/job/profile.hpp"

namespace jobwarden {

/// What a job's readings come to. Only judge() makes a report of it.
struct Aggregation {
  JobReport figures;  ///< Without efficiencies and findings.
  Profile profile;
  std::set<std::string> nodes_with_agents;  ///< An agent, like a run, looks for GPU faults.
};

}  // namespace jobwarden
