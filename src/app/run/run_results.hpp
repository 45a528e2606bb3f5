#pragma once

#include <optional>
#include <string>

#include "app/run/run_request.hpp"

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

/// Shows the report, writes the JSON and stores the job. False if it was not stored.
bool deliver(const JobReport& report, const RunDestinations& destinations,
             const RunAudience& audience);

}  // namespace jobwarden
