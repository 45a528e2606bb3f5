#pragma once

#include "analysis/findings/rules.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

struct FindingOptions {
  const Rules* rules = &Rules::built_in();
  Peaks peaks;
  bool pauses_unknown = false;  ///< The job may have had a guard, whose history is not at hand.
};

/// complete_report() is the one step between aggregating a job and showing or storing it.
/// It turns the profile into findings and efficiencies, and frees it.
void complete_report(JobReport& report, const FindingOptions& options);

}  // namespace jobwarden
