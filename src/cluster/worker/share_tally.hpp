#pragma once

#include "cluster/worker/job_nodes.hpp"

namespace jobwarden {

/// Decides the job's share of each node, and keeps what the report and the store need of that.
class ShareTally {
 public:
  explicit ShareTally(std::int64_t key) : key_(key) {}

  JobShare add(const JobNode& node);
  /// After the last node: gives the aggregator the warnings and the share of the nodes that have no
  /// samples.
  void finish(InputFacts& facts);

  /// Fills `job_share`.
  void save(PostgresConnection& store) const;
  /// Takes out of the report what depends on a share that is unknown.
  void mark(JobReport& report) const;

 private:
  std::int64_t key_;
  std::vector<SqlRow> rows_;
  std::vector<std::string> partial_;
  std::vector<std::string> crowded_;
  std::vector<std::string> counted_in_cores_;
  std::vector<std::string> unknown_;
  std::vector<std::string> namesakes_;
  std::set<std::string> fetch_warnings_;
  std::vector<NodeGrant> unsized_;
  std::map<std::optional<int>, double> share_by_count_;
  double silent_share_ = 0;
};

}  // namespace jobwarden
