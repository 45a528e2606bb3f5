#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "cluster/worker/prometheus_nodes.hpp"

namespace jobwarden {

/// Aggregates the job's samples, node by node, and stores its report, in the caller's transaction.
/// A job that is still running gets one of its time so far.
void aggregate_scheduled_job(PostgresConnection& store, const ScheduledJob& job,
                             const AggregateOptions& options, const FindingOptions& findings,
                             PrometheusSource* prometheus);

/// Likewise for a running job, from only its latest samples, so that its age costs nothing.
void refresh_scheduled_job(PostgresConnection& store, const ScheduledJob& job, Time as_of,
                           const AggregateOptions& options, const FindingOptions& findings,
                           PrometheusSource* prometheus);

/// The figures and plots of a part of a job's time, from the agents' samples. It stores nothing.
/// Nothing if that would take long.
std::optional<JobReport> stretch_of_scheduled_job(PostgresConnection& store, std::int64_t key,
                                                  Span stretch, const AggregateOptions& options);

}  // namespace jobwarden
