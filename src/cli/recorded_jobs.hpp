#pragma once

#include <vector>

#include "aggregate/aggregate.hpp"
#include "cli/commands.hpp"

namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);

/// Reads and aggregates each job in the paths. Options override what the input says of it.
std::vector<JobReport> aggregate_recordings(const Settings& settings, const Operands& paths);

/// Prints the reports and writes --json: one object for one job, else an array.
void show_reports(const Settings& settings, const std::vector<JobReport>& reports);

}  // namespace jobwarden
