#pragma once

#include "analysis/findings/rules.hpp"
#include "model/job/aggregation.hpp"

namespace jobwarden {

struct FindingOptions {
  const Rules* rules = &Rules::built_in();
  Peaks peaks;
  bool pauses_unknown = false;  ///< The job may have had a guard, whose history is not at hand.
};

/// Adds the findings and efficiencies, which makes it fit to be shown and stored.
JobReport judge(Aggregation aggregation, const FindingOptions& options);

}  // namespace jobwarden
