#pragma once

#include <vector>

#include "model/job/job_notice.hpp"

namespace jobwarden {

/// What the scheduler gave a job on one node, as far as it said.
struct NodeGrant {
  std::string node;
  std::optional<int> cpu_count;
  std::optional<std::vector<std::string>> gpus;
  bool gpus_by_position = false;  ///< As in a notice.

  bool operator==(const NodeGrant&) const = default;
};

/// One time that a job ran.
struct Attempt {
  JobNotice known;  ///< It has a start. Its witness is the one who gave its end.
  std::vector<NodeGrant> grants;
};

/// Makes sense of all notices with one cluster and scheduler's id, given in order of arrival:
/// requeues, a reused id, lost and repeated hooks. The earliest attempt comes first.
std::vector<Attempt> find_attempts(const std::vector<JobNotice>& notices);

}  // namespace jobwarden
