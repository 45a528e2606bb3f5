#pragma once

#include "aggregate/aggregate.hpp"
#include "cluster/scheduled_job.hpp"
#include "findings/findings.hpp"

namespace jobwarden {

/// Aggregates the job's samples, node by node, and stores its report, in the caller's transaction.
/// A job that is still running gets one of its time so far.
void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings);

}  // namespace jobwarden
