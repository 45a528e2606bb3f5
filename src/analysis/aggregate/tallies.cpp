#include "analysis/aggregate/tallies.hpp"

namespace jobwarden {

Tallies::Tallies(const InputFacts& input, const Job& job, const AggregateOptions& options,
                 const std::vector<Span>& left_out)
    : input_(input), job_(job), options_(options), left_out_(left_out) {
  for (const Metric& metric : options.catalogue->metrics())
    known_.emplace_back(metric, input, job, options, left_out);
}

void Tallies::for_each_on(const NodeSamples& node, const std::function<void(MetricTally&)>& visit) {
  for (MetricTally& metric : known_) visit(metric);
  for (const auto& [name, tracks] : node.gauges) {
    if (options_.catalogue->knows(name)) continue;
    auto found = others_.find(name);
    if (found == others_.end()) {
      const auto described = input_.described.find(name);
      const std::string unit = described == input_.described.end() ? "" : described->second.unit;
      const Metric metric{.name = name, .unit = unit, .json_unit = unit};
      found = others_.try_emplace(name, metric, input_, job_, options_, left_out_).first;
    }
    visit(found->second);
  }
}

void Tallies::for_each(const std::function<void(MetricTally&)>& visit) {
  for (MetricTally& metric : known_) visit(metric);
  for (auto& [name, metric] : others_) visit(metric);
}

}  // namespace jobwarden
