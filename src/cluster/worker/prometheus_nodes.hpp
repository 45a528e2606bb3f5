#pragma once

#include "analysis/fetch/job_fetcher.hpp"
#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/worker/node_share.hpp"

namespace jobwarden {

/// Where a worker finds the samples of nodes that have no agent.
struct PrometheusSource {
  PrometheusApi api;
  const Catalogue& catalogue;
};

/// Whether the job's stored figures could no longer be made again. `prometheus` may be null.
bool samples_have_expired(PostgresConnection& store, const ScheduledJob& job,
                          PrometheusSource* prometheus);

/// Adds what the exporters say of the node. `other_ids` has the ids of each of the other jobs.
void add_evidence(const FetchedNode& node, const std::vector<std::string>& ids,
                  const std::vector<std::vector<std::string>>& other_ids, NodeEvidence& evidence);

}  // namespace jobwarden
