#pragma once

#include "analysis/fetch/node_targets.hpp"
#include "analysis/fetch/node_tenancy.hpp"
#include "analysis/import/shelf.hpp"

namespace jobwarden {

struct FetchedJob {
  Span span;
  std::vector<std::string> ids;  ///< Whatever an exporter may call it.
  std::string cluster;
  /// It has ended, and its figures are to stay. So a server that lacks its end is a failure.
  bool needs_its_end = false;
};

struct FetchedNode {
  NodeSamples samples;  ///< Of the whole node and of the job's cgroup. They are stowed.
  int cpus = 0;         ///< 0 if unknown.
  NodeTenancy tenancy;
  std::vector<std::string> warnings;

  bool is_empty() const { return samples.counters.empty() && samples.gauges.empty(); }
};

/// Takes a job's samples from Prometheus, node by node and a few hours at a time, through the same
/// mappings as a file's.
class JobFetcher {
 public:
  JobFetcher(PrometheusApi& api, const Catalogue& catalogue, FetchedJob job);

  /// Throws Failure unless it has all that there is. If another cluster is known to have a node of
  /// this name, only series that name the job's cluster count.
  FetchedNode fetch(const std::string& node, const std::shared_ptr<Shelf>& shelf,
                    bool has_namesake = false);

 private:
  struct Page;
  class NodeReading;

  Result<Page> fetch_page(const NodeTargets& targets, Span span);
  /// False if the targets are those of several machines.
  bool read_pages(const NodeTargets& targets, NodeReading& reading);
  void require_caught_up(const std::string& node, const NodeTargets& targets,
                         const ByName<Time>& last_by_instance);

  PrometheusApi& api_;
  const Catalogue& catalogue_;
  FetchedJob job_;
  std::vector<std::string> names_of_nodes_;
  std::vector<std::string> names_of_jobs_;
  Duration page_length_ = std::chrono::hours(6);  // Shrinks to what the server allows.
  bool server_has_caught_up_ = false;
  std::optional<bool> server_reaches_back_;
};

}  // namespace jobwarden
