#pragma once

#include "cluster/scheduler/scheduled_job.hpp"
#include "cluster/worker/prometheus_nodes.hpp"
#include "model/samples/node_types.hpp"
#include "storage/cluster_store/sample_rows.hpp"

namespace jobwarden {

struct JobNode {
  std::vector<SampleRow> rows;  ///< Valid until the next node is read.
  /// The agent's sessions that the rows are of, if those of another machine were left out.
  std::optional<std::vector<std::string>> sessions;
  NodeEvidence evidence;
  std::optional<FetchedNode> fetched;  ///< If Prometheus was asked, as no agent has any rows.

  bool is_silent() const { return fetched ? fetched->is_empty() : rows.empty(); }
};

/// Reads what the store has of each of a job's nodes: its samples, its size and its other jobs.
class JobNodes {
 public:
  /// `span` is the job's time so far. The pointers may be null.
  JobNodes(PostgresConnection& store, const ScheduledJob& job, const Attempt& attempt, Span span,
           PrometheusSource* prometheus, const NodeTypes* node_types);

  JobNode read(const NodeGrant& grant);

 private:
  struct OtherJob {
    Tenant tenant;
    std::vector<std::string> cgroups;
  };

  void find_other_jobs(std::int64_t key);
  std::vector<Tenant> others_on(const std::string& name, const JobNode& node);
  void fetch(const std::string& name, JobNode& node);
  int last_known_cpus(const std::string& name);
  bool counts_threads(const std::string& name, int node_cpus);

  PostgresConnection& store_;
  const NodeTypes* node_types_;
  std::string cluster_;
  Span span_;
  std::vector<std::string> cgroups_;
  SampleReader reader_;
  std::optional<JobFetcher> fetcher_;
  ByName<std::vector<OtherJob>> others_;
  std::set<std::string> shared_names_;  // Of nodes that another cluster has too.
};

}  // namespace jobwarden
