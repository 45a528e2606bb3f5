#pragma once

#include <deque>

#include "analysis/aggregate/metric_tally.hpp"

namespace jobwarden {

/// A tally for each metric of a job. One instance serves one thread.
class Tallies {
 public:
  /// The arguments have to outlive this.
  Tallies(const InputFacts& input, const Job& job, const AggregateOptions& options,
          const std::vector<Span>& left_out);

  /// Those that the node can add to. A gauge that the catalogue does not know is a metric under its
  /// own name, from the first node that has it.
  void for_each_on(const NodeSamples& node, const std::function<void(MetricTally&)>& visit);

  /// In the order of a report.
  void for_each(const std::function<void(MetricTally&)>& visit);

 private:
  const InputFacts& input_;
  const Job& job_;
  const AggregateOptions& options_;
  const std::vector<Span>& left_out_;
  std::deque<MetricTally> known_;
  ByName<MetricTally> others_;
};

}  // namespace jobwarden
