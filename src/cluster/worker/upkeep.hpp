#pragma once

#include "base/core/log.hpp"
#include "storage/sql/postgres_connection.hpp"

namespace jobwarden {

/// Guesses an end for each job that has been open for longer than this, unless its cgroup is
/// still seen. A real end replaces the guess.
void end_forgotten_jobs(PostgresConnection& store, Duration longest_job, const Log& log);

/// Drops the samples and notices that are older than this, but none that a job still waits for.
void expire_samples(PostgresConnection& store, Duration kept);

}  // namespace jobwarden
