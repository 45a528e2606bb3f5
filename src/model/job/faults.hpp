#pragma once

#include "model/job/guard_history.hpp"
#include "model/job/job.hpp"

namespace jobwarden {

/// The event of the gravest fault within `span`, and of several the first. Null if there is none.
const GuardEvent* gravest_fault(const GuardHistory& guard, Span span = kPlausibleTimes);

/// "GPU 1", or "n2 GPU 1" if the event names its node.
std::string card_of(const GuardEvent& event);

/// "GPU 1 had Xid 79 (it fell off the bus)".
std::string fault_in_words(const GuardEvent& event);

/// The cause of a launch that ended badly: a fault, if one came shortly before, or else `known`.
std::optional<JobCause> with_faults(std::optional<JobCause> known, JobState state,
                                    const GuardHistory& guard, Span launch);

}  // namespace jobwarden
