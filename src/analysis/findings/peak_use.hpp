#pragma once

#include "model/job/aggregation.hpp"

namespace jobwarden {

/// A figure is left out unless every node was watched for nearly all of the job.
PeakUse peak_use_of(const Aggregation& aggregation);

}  // namespace jobwarden
