#pragma once

#include "model/job/forgetting.hpp"
#include "storage/sql/postgres_connection.hpp"

/// Taking people and old jobs out of a cluster's own tables.
namespace jobwarden {

/// After begin_forgetting() and before forget_reports(), in their transaction.
void forget_scheduled_jobs(PostgresConnection& store, const std::string& name, Forgetting how);

/// Deletes jobs that ended longer ago than this, and queues the removal of what was published.
/// A long history takes several calls.
void expire_jobs(PostgresConnection& store, Duration kept);

/// Deletes the placeholders of such jobs, once no other job's share can depend on them.
void drop_placeholders(PostgresConnection& store);

}  // namespace jobwarden
