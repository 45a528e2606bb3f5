#pragma once

#include "storage/cluster_store/work_queue.hpp"

/// Files and comments are queued only where some worker has the option for them.
namespace jobwarden {

/// Says that this worker does such tasks. The first to say so also gets the jobs of the last week.
void offer_delivery(PostgresConnection& store, Task task);

/// Queues the accounting rows of a job that has ended, and whatever else a worker has offered.
void enqueue_deliveries(PostgresConnection& store, std::int64_t scheduled_key, Time job_ended);

/// An offer lapses after a week, and so does a task that no worker has tried.
void drop_unwanted_deliveries(PostgresConnection& store);

}  // namespace jobwarden
