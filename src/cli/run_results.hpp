#pragma once

#include <optional>
#include <string>

#include "aggregate/aggregate.hpp"
#include "cli/console.hpp"
#include "guard/supervisor.hpp"
#include "store/spool_expiry.hpp"
#include "store/store_location.hpp"

/// What `run` does once the job is over. A step that fails or hangs costs only its own result.
namespace jobwarden {

struct RunDestinations {
  Result<StoreLocation> store;
  std::optional<std::string> json;
  SpoolRetention retention;
};

/// Aggregates the run's spool and what overflowed from it.
JobReport report_on_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                        const AggregateOptions& options);

/// Prints the summary, writes the JSON and stores the job.
void deliver(const JobReport& report, const RunDestinations& destinations, Console& console);

}  // namespace jobwarden
