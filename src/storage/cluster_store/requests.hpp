#pragma once

#include "model/job/job.hpp"
#include "storage/sql/postgres_connection.hpp"

/// What people ask of the workers.
namespace jobwarden {

/// Queues each attempt of the job to be aggregated and delivered anew, and returns their number.
/// Throws Failure if there is none, or if their samples have expired.
std::size_t request_recompute(PostgresConnection& store, const std::string& id,
                              const std::optional<std::string>& cluster);

/// Slurm's ids of jobs that ended in the last week, though no log has said so. Beyond a thousand,
/// they are a random choice.
std::vector<std::string> unconfirmed_jobs(PostgresConnection& store,
                                          const std::optional<std::string>& cluster);

/// Has a running job's stored report brought up to now. False if no worker did that in time.
bool refresh_running_job(PostgresConnection& store, const Job& job, Duration patience);

}  // namespace jobwarden
