#pragma once

#include "base/core/log.hpp"
#include "storage/sql/postgres_connection.hpp"

/// From what has arrived in the store to tasks in the queue.
namespace jobwarden {

/// Brings `scheduled_job` up to date with some of the new notices. False if there were none.
bool take_in_notices(PostgresConnection& store, const Log& log);

/// Queues the ended jobs that new samples matter to.
void take_in_samples(PostgresConnection& store);

}  // namespace jobwarden
