#include "aggregate/tallies.hpp"

namespace jobwarden {

Tallies::Tallies(const InputFacts& input, const Job& job, const AggregateOptions& options,
                 const std::vector<Span>& left_out)
    : input_(input), job_(job), options_(options), left_out_(left_out) {
  for (const Metric& metric : options.catalogue->metrics())
    known_.emplace_back(metric, input, job, options, left_out);
}

void Tallies::note_gauges(const NodeSamples& node) {
  for (const auto& [name, tracks] : node.gauges) {
    if (others_.contains(name) || options_.catalogue->knows(name)) continue;
    const auto described = input_.described.find(name);
    const std::string unit = described == input_.described.end() ? "" : described->second.unit;
    others_.try_emplace(name, Metric{.name = name, .unit = unit, .json_unit = unit}, input_, job_,
                        options_, left_out_);
  }
}

void Tallies::for_each(const std::function<void(MetricTally&)>& visit) {
  for (MetricTally& metric : known_) visit(metric);
  for (auto& [name, metric] : others_) visit(metric);
}

}  // namespace jobwarden
