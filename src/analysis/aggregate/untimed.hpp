#pragma once

#include "model/job/aggregation.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Takes out of a report whatever rests on times that the input did not give: the course and the
/// energy of untimed readings, and the job's length if nothing else gave it.
void forget_assumed_times(const InputFacts& input, Aggregation& aggregation);

}  // namespace jobwarden
