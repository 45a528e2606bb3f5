#pragma once

#include "model/job/aggregation.hpp"

namespace jobwarden {

/// Reduces the report's profile to plots whose size does not depend on the number of nodes.
Plots downsample(const Aggregation& aggregation);

}  // namespace jobwarden
