#pragma once

#include <vector>

#include "job/guard_history.hpp"

namespace jobwarden {

/// When the guard held the job back on any of its nodes, in order and without overlaps.
std::vector<Span> pauses_of(const GuardHistory& guard, Span job);

}  // namespace jobwarden
