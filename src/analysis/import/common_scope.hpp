#pragma once

#include <map>

#include "analysis/import/import.hpp"

namespace jobwarden {

/// One metric's readings, in each scope that the input has it in.
using ByScope = std::map<Scope, SampleSet>;

/// Adds the metric to `chosen` in one scope for all nodes, and returns that scope. Needs sorted
/// and aligned readings, and one name for each node.
Scope choose_common_scope(const Target& target, ByScope& by_scope, Import& import,
                          SampleSet& chosen);

}  // namespace jobwarden
