#pragma once

#include <set>

#include "cluster/scheduler/attempts.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Jobs that share less of their time on a node only follow each other.
constexpr Duration kHandOver = std::chrono::seconds(5);

/// A job on one node.
struct Tenant {
  NodeGrant grant;
  Span span;
  std::vector<std::set<int>> cpusets;  ///< Each list of CPUs that its cgroup was seen with.
  int cgroup_cpus = 0;                 ///< Their number, where only that is known.
};

struct NodeEvidence {
  Tenant job;
  std::vector<Tenant> others;   ///< All that were there at some time of the job's.
  int node_cpus = 0;            ///< 0 if unknown.
  bool counts_threads = false;  ///< The scheduler has given a job over half of those.
  /// The GPU at each position of Slurm's list; empty text where that is in doubt.
  std::vector<std::string> gpu_places;
  std::set<std::string> gpus;  ///< Those that have readings.
  std::string why_order_is_in_doubt = "the agent's --gpu-order must say which Slurm uses";
};

/// What of a node counts for a job.
struct JobShare {
  bool is_known = true;            ///< If not, the job is charged nothing of the node.
  bool is_whole = true;            ///< Every CPU's readings are the job's.
  bool is_crowded = false;         ///< Other jobs had some of the same CPUs.
  bool count_is_of_cores = false;  ///< It is whole only because its count was taken to be.
  Shares charged;
  int cpu_count = 0;                             ///< 0 if unknown.
  std::optional<std::vector<std::string>> cpus;  ///< Nothing for all; none if unknown.
  std::optional<std::vector<std::string>> gpus;  ///< Likewise.
  ByName<Shares> gpus_charged;
  std::set<std::string, std::less<>> split_gpus;  ///< It has only some of their MIG instances.
  std::string why_no_gpu = "the job has no GPU";
};

/// Whether a count may be that of all a node's cores, where each has two of the CPUs.
bool may_be_every_core(int count, int node_cpus);

/// Over the jobs of a node, what is charged for a moment adds up to no more than the node.
JobShare decide_share(const NodeEvidence& evidence);

}  // namespace jobwarden
