#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// One report for the tasks in a step's folder, whether they finished, still run or were killed.
/// With `stretch`, of only that part of its time. Throws Failure if none has left anything.
Aggregation aggregate_step(const Path& step, const AggregateOptions& options,
                           std::optional<Span> stretch = std::nullopt);

}  // namespace jobwarden
