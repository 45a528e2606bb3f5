#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/aggregate/slices.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/formula.hpp"

namespace jobwarden {

/// Decides which of a node's tracks make up each series of one metric.
class SeriesFinder {
 public:
  using Visit = std::function<void(const Slices&, Formula&)>;

  SeriesFinder(const Metric& metric, const InputFacts& input, const Catalogue& catalogue,
               double base_power_w);

  /// Call before visiting a node: the first whose readings have ids decides the scope. True if the
  /// series visited so far were whole nodes, and so are no peers of those to come.
  bool settle_scope(const NodeSamples& node);

  struct Found {
    std::size_t series = 0;
    bool skipped_other_scope = false;  ///< Some readings only repeat others at another scope.
  };

  /// Visits each stretch of each series of the node, also of those that turn out empty.
  Found for_each_series(const NodeSamples& node, Span job, const Visit& visit);

  /// The metric's own, unless the readings are coarser or cannot be added up to it.
  Scope scope() const { return scope_; }

  /// The inputs of the metric's first formula, or the metric itself.
  const std::vector<std::string>& usual_inputs() const { return formulas_.front().inputs(); }

 private:
  template <class Value>
  using Groups = std::map<std::string, std::vector<Part<Value>>, std::less<>>;

  Formula* formula_for(const NodeSamples& node);

  std::string_view series_of(std::string_view id, const Formula& formula) const;
  template <class Value>
  Groups<Value> group(const ByName<ByName<Track<Value>>>& tracks, const Formula& formula,
                      bool& skipped_other_scope) const;

  const Metric& metric_;
  const Catalogue& catalogue_;
  const InputFacts& input_;
  std::vector<Formula> formulas_;  // The last is the metric's own readings.
  Scope scope_ = Scope::node;
  bool scope_is_settled_ = false;
  bool has_seen_whole_nodes_ = false;
};

}  // namespace jobwarden
