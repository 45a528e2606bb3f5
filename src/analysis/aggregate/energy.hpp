#pragma once

#include <set>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/aggregate/series_finder.hpp"

namespace jobwarden {

/// Adds up the energy of a power metric's series. A gap is not zero power: it counts at its
/// series' mean, and a node or socket with no readings at the mean of the others. A GPU with none
/// is left out, since a node's cards can be of any kind.
class PowerTally {
 public:
  PowerTally(std::string_view metric, const InputFacts& input, Span job,
             const AggregateOptions& options);

  /// What the job is charged of the series with that id; null or empty for `share` throughout.
  using ChargedOf = std::function<const Shares*(std::string_view id)>;

  using Ids = std::set<std::string, std::less<>>;

  /// Returns whether the node has the metric, and adds the ids that have readings to `measured`.
  bool add(const NodeSamples& node, double share, const ChargedOf& charged_of,
           Ids* measured = nullptr);
  std::optional<double> total(std::size_t nodes_lacking, double share_lacking,
                              std::string_view field, std::vector<std::string>& warnings) const;

 private:
  struct Sums {
    std::size_t series = 0;
    std::size_t measured_series = 0;
    std::size_t most_on_a_node = 1;
    double shares = 0;
    double measured_shares = 0;
    double joules = 0;
    double coverage = 0;
  };

  Span job_;
  bool is_of_gpus_;
  std::vector<Span> lent_;  // When the job's owner had paused it, to use the GPUs otherwise.
  SeriesFinder finder_;
  Sums sums_;
};

/// Integrates CPU and GPU power over the job, a node at a time.
class JobEnergy {
 public:
  JobEnergy(const InputFacts& input, Span job, const AggregateOptions& options);

  void add(const std::string& name, const NodeSamples& node);
  /// Says in `warnings` where gaps had to be filled.
  Energy finish(std::size_t silent_nodes, double silent_share,
                std::vector<std::string>& warnings) const;

 private:
  Span job_;
  double base_power_w_;
  PowerTally nodes_;
  PowerTally gpus_;
  double shares_ = 0;
  double power_shares_ = 0;
  std::size_t nodes_without_power_ = 0;
  double share_without_power_ = 0;
  std::vector<std::string> gpus_without_power_;
};

}  // namespace jobwarden
