#pragma once

#include <set>

#include "scheduler/attempts.hpp"

namespace jobwarden {

struct NodeEvidence {
  NodeGrant grant;
  std::set<int> cgroup_cpus;  ///< Empty if the job was not seen confined.
  int node_cpus = 0;
  int neighbours = 0;  ///< Other jobs that were there at some time of this one's.
};

/// What of a node counts for a job.
struct JobShare {
  double fraction = 1;
  int cpu_count = 0;                             ///< 0 if unknown.
  std::optional<std::vector<std::string>> cpus;  ///< Nothing for all; none if unknown.
  std::optional<std::vector<std::string>> gpus;  ///< Likewise.
  bool gpus_unknown = false;

  bool is_whole() const { return fraction == 1; }
};

JobShare decide_share(const NodeEvidence& evidence);

}  // namespace jobwarden
