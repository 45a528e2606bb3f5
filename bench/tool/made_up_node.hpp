#pragma once

#include <random>
#include <string>
#include <vector>

#include "model/spool/spool_format.hpp"

namespace jobwarden::bench {

constexpr Time kFirstSample = std::chrono::sys_days(std::chrono::year(2026) / 1 / 5);

/// A node of 128 CPUs with every core metric. The same number gives the same readings.
class MadeUpNode {
 public:
  explicit MadeUpNode(unsigned number, Time first_sample = kFirstSample);

  /// A minute after the one before.
  const NodeRound& next();

 private:
  void add_counter(const std::string& name, unsigned parts, const char* part_prefix,
                   double per_minute);

  std::mt19937_64 random_;
  NodeRound taken_;
  std::vector<double> usual_rises_;  // For each counter.
};

}  // namespace jobwarden::bench
