#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/aggregate/derive.hpp"
#include "analysis/aggregate/profiler.hpp"
#include "analysis/aggregate/reduce.hpp"
#include "analysis/aggregate/series_finder.hpp"

namespace jobwarden {

/// The job's nodes that have samples.
struct HeardNodes {
  std::vector<std::string> names;
  bool some_are_shared = false;
};

/// Takes one metric through the three steps, a node at a time.
class MetricTally {
 public:
  MetricTally(Metric metric, const InputFacts& input, const Job& job,
              const AggregateOptions& options, std::vector<Span> left_out);
  MetricTally(const MetricTally&) = delete;
  MetricTally& operator=(const MetricTally&) = delete;

  /// What steps 1 and 2 leave of some nodes.
  struct Reduced {
    std::vector<SeriesStatistics> series;
    std::size_t all_series = 0;  ///< Also those with no value.
    std::size_t dropped = 0;
    std::size_t impossible = 0;
    std::string first_impossible;  ///< In words.
    std::optional<Duration> bucket;
    double coverage_sum = 0;
    std::optional<double> highest;
    MetricProfile profile;
    MetricProfile unpaused;
  };

  struct Measured {
    Scope scope = Scope::node;
    bool skipped_other_scope = false;
    Reduced reduced;
  };

  /// Steps 1 and 2 for one node. It adds nothing, so another thread's tally can do it for this one.
  Measured measure(const std::string& name, const NodeSamples& node);
  /// Uses `ready` if it is there and has the scope that the nodes so far call for. Returns the
  /// number of the node's series that have a value.
  std::size_t add(const std::string& name, const NodeSamples& node, Measured* ready);

  const std::string& name() const { return metric_.name; }
  Scope scope() const { return finder_.scope(); }
  /// Adds the metric and its profile or the reason it has no value, and its warnings.
  void finish(const HeardNodes& heard, Aggregation& aggregation);

 private:
  struct OpenSeries {
    Deriver deriver{Window()};
    DerivedSeries all;  // The spans are not kept.
    std::optional<double> highest;
  };

  void add_stretch(const Slices& slices, Formula& formula, OpenSeries& series);
  /// Returns whether it has a value.
  bool end_series(OpenSeries series, Pace pace, Reduced& reduced);
  Window window_for(const Slices& series) const;
  bool includes_others(const NodeSamples& node) const;
  void warn_of_losses(const HeardNodes& heard, JobReport& report) const;
  void explain_absence(JobReport& report) const;

  Metric metric_;
  const Catalogue& catalogue_;
  const InputFacts& input_;
  Span job_;
  std::optional<Duration> bucket_;
  SeriesFinder finder_;
  RowBuilder row_;
  RowBuilder unpaused_row_;
  std::vector<Span> left_out_;
  bool one_node_;
  Reduced reduced_;
  std::size_t nodes_with_series_ = 0;
  std::vector<std::string> nodes_with_value_;
  bool skipped_other_scope_ = false;
  bool has_own_readings_ = false;
};

}  // namespace jobwarden
