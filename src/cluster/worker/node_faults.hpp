#pragma once

#include "model/job/guard_history.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Takes the faults that an agent saw out of its node's readings. Those of the job's time become
/// events, unless a run has told of them already.
void move_faults(NodeSamples& node, const std::string& name, const Job& job, GuardHistory& guard);

}  // namespace jobwarden
