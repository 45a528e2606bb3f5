#pragma once

#include <vector>

#include "aggregate/aggregate.hpp"
#include "cli/commands.hpp"
#include "cli/showing.hpp"
#include "findings/findings.hpp"

namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);
FindingOptions finding_options_from(const Settings& settings);

/// Reads and aggregates each job in the paths that the options select.
Reports aggregate_recordings(const Settings& settings, const Operands& paths);

}  // namespace jobwarden
