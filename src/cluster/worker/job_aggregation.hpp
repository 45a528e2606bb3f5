#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "cluster/scheduler/scheduled_job.hpp"

namespace jobwarden {

/// Aggregates the job's samples, node by node, and stores its report, in the caller's transaction.
/// A job that is still running gets one of its time so far.
void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings);

}  // namespace jobwarden
