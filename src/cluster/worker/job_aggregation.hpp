#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "cluster/scheduler/scheduled_job.hpp"

namespace jobwarden {

/// Aggregates the job's samples, node by node, and stores its report, in the caller's transaction.
/// A job that is still running gets one of its time so far.
void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings);

/// Likewise for a running job, from only its latest samples, so that its age costs nothing.
void refresh_scheduled_job(PostgresConnection& store, const ScheduledJob& job, Time as_of,
                           const AggregateOptions& options, const FindingOptions& findings);

}  // namespace jobwarden
