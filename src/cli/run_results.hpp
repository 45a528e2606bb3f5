#pragma once

#include <optional>
#include <string>

#include "aggregate/aggregate.hpp"
#include "cli/console.hpp"
#include "guard/supervisor.hpp"
#include "os/background.hpp"
#include "store/spool_expiry.hpp"
#include "store/store_location.hpp"

/// What `run` does once the job is over. A step that fails or hangs costs only its own result.
namespace jobwarden {

struct RunDestinations {
  Result<StoreLocation> store;
  std::optional<std::string> json;
  SpoolRetention retention;
  bool cluster_stores_it = false;  ///< The store is a cluster's, whose workers write the record.
  /// For the store, if the job's own id would replace another step that ran at the same time.
  std::optional<std::string> step_id;
};

// Longer than SQLite waits for a lock.
inline constexpr Duration kFilePatience = std::chrono::seconds(10);

template <class Value>
Result<Value> result_within(std::future<Value>& work, Duration limit) {
  if (!ready_within(work, limit)) {
    return because("no answer from the file system in {}",
                   format_duration(std::max(limit, kFilePatience)));
  }
  try {
    return work.get();
  } catch (const std::exception& error) {
    return tl::unexpected<std::string>(error.what());
  }
}

bool would_replace_another(Store& store, const Job& job);

/// Aggregates the run's spool and what overflowed from it.
JobReport report_on_run(const Job& job, const SupervisedRun& run, const Path& spool, int overflow,
                        AggregateOptions options);

/// Prints the summary, writes the JSON and stores the job. False if it was not stored.
bool deliver(const JobReport& report, const RunDestinations& destinations, Console& console);

}  // namespace jobwarden
