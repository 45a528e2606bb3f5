#pragma once

#include "model/job/job.hpp"
#include "storage/sql/postgres_connection.hpp"
#include "storage/store/job_filter.hpp"

/// What people ask of the workers.
namespace jobwarden {

struct Recomputing {
  std::size_t queued = 0;
  std::size_t expired = 0;  ///< Those whose samples are gone keep their figures.
};

/// Whether it could leave any job out.
bool chooses_jobs(const JobFilter& filter);

/// Queues the jobs that pass the filter to be aggregated and delivered anew: all, or each attempt
/// of those with these ids. Throws Failure if that leaves nothing of an id.
Recomputing request_recompute(PostgresConnection& store, const std::vector<std::string>& ids,
                              const JobFilter& filter);

/// Slurm's ids of jobs that ended in the last week, though no log has said so. Beyond a thousand,
/// they are a random choice.
std::vector<std::string> unconfirmed_jobs(PostgresConnection& store,
                                          const std::optional<std::string>& cluster);

/// 0 unless a scheduler has reported it.
std::int64_t scheduled_key_of(SqlConnection& store, const Job& job);

/// Asks the workers to bring a running job's stored report up to now. Returns that key.
std::int64_t ask_for_refresh(SqlConnection& store, const Job& job);

/// Likewise, and waits. False if no worker did that in time.
bool refresh_running_job(PostgresConnection& store, const Job& job, Duration patience);

}  // namespace jobwarden
