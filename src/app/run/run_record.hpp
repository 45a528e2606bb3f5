#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "guard/supervisor/supervisor.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {

/// Aggregates the run's spool and what overflowed from it.
Aggregation aggregate_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                          AggregateOptions options);

/// The job takes `step_id` as its id if another step ran at the same time.
void save_run(const StoreLocation& location, Store& store, JobReport& report,
              const std::optional<std::string>& step_id);

}  // namespace jobwarden
