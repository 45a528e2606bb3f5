#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// The figures and plots of a part of a run's time. Nothing if its raw readings are gone.
std::optional<JobReport> stretch_of_run(const Path& spool_folder, Job job, Span stretch,
                                        const AggregateOptions& options);

}  // namespace jobwarden
