#pragma once

#include "cluster/scheduler/attempts.hpp"
#include "cluster/scheduler/cgroup_names.hpp"
#include "model/job/job_report.hpp"
#include "storage/sql/postgres_connection.hpp"

namespace jobwarden {

/// A row of `scheduled_job`, with those of `job_allocation`.
struct ScheduledJob {
  std::int64_t key = 0;
  std::string cluster;
  std::string scheduler_id;
  std::string id;
  std::string accounting_key;
  Span span;                       ///< Ends at Time::max() while the job runs.
  std::optional<Attempt> attempt;  ///< Nothing once it has turned out to be part of another.

  bool has_ended() const { return span.end != Time::max(); }
};

ScheduledJob load_scheduled_job(PostgresConnection& store, std::int64_t key);

/// Overwrites the row with this key, or adds one. Returns the key.
std::int64_t save_attempt(PostgresConnection& store, const Attempt& attempt,
                          std::optional<std::int64_t> key);

void withdraw_scheduled_job(PostgresConnection& store, const ScheduledJob& job);

/// What a worker has stored for it, if anything.
std::optional<JobReport> load_scheduled_report(PostgresConnection& store, std::int64_t key);

}  // namespace jobwarden
