#pragma once

#include <vector>

#include "aggregate/aggregate.hpp"
#include "cli/commands.hpp"
#include "findings/findings.hpp"

namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);
FindingOptions finding_options_from(const Settings& settings);

struct Reports {
  std::vector<JobReport> jobs;
  bool as_list = false;  ///< The JSON is an array, however many there are.
};

/// Reads and aggregates each job in the paths that the options select.
Reports aggregate_recordings(const Settings& settings, const Operands& paths);

/// Prints the reports and writes --json and --html.
void show_reports(const Settings& settings, const Reports& reports);

}  // namespace jobwarden
