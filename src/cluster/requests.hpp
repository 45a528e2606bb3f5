#pragma once

#include "job/job.hpp"
#include "store/postgres_connection.hpp"

/// What people ask of the workers.
namespace jobwarden {

/// Queues each attempt of the job to be aggregated and delivered anew, and returns their number.
/// Throws Failure if there is none, or if their samples have expired.
std::size_t request_recompute(PostgresConnection& store, const std::string& id,
                              const std::optional<std::string>& cluster);

/// Has a running job's stored report brought up to now. False if no worker did that in time.
bool refresh_running_job(PostgresConnection& store, const Job& job, Duration patience);

}  // namespace jobwarden
