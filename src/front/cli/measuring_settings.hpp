#pragma once

#include "app/recordings/recorded_jobs.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/progress_line.hpp"

/// The options that say how readings become a report.
namespace jobwarden {

AggregateOptions aggregate_options_from(const Settings& settings);
FindingOptions finding_options_from(const Settings& settings);

/// It refers to `settings` and `progress`.
RecordingRequest recording_request_from(const Settings& settings, const Operands& paths,
                                        ProgressLine& progress);

}  // namespace jobwarden
