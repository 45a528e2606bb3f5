#include "aggregate/aggregate.hpp"

#include <deque>
#include <set>

#include "aggregate/energy.hpp"
#include "aggregate/metric_tally.hpp"
#include "core/text.hpp"

namespace jobwarden {

class Aggregator::State {
 public:
  State(const InputFacts& input, const Job& job, const AggregateOptions& options)
      : input_(input), job_(job), options_(options), energy_(input, job.span, options) {
    for (const Metric& metric : options.catalogue->metrics())
      metrics_.emplace_back(metric, input, job.span, options);
  }

  void add(const std::string& name, const NodeSamples& node) {
    heard_.names.push_back(name);
    heard_.some_are_shared = heard_.some_are_shared || node.share < 1;
    for (const auto& [gauge, tracks] : node.gauges) note_gauge(gauge);
    for (MetricTally& metric : metrics_) metric.add(name, node);
    for (auto& [gauge, metric] : other_gauges_) metric.add(name, node);
    energy_.add(node);
  }

  JobReport finish() {
    JobReport report{.job = job_, .warnings = input_.warnings};
    const std::set<std::string_view> heard(heard_.names.begin(), heard_.names.end());
    std::vector<std::string> silent = job_.nodes;
    std::erase_if(silent, [&](const std::string& node) { return heard.contains(node); });
    if (!silent.empty()) report.warnings.push_back("no samples from " + name_some(silent));
    for (const MetricTally& metric : metrics_) metric.finish(heard_, report);
    for (const auto& [gauge, metric] : other_gauges_) metric.finish(heard_, report);
    report.energy = energy_.finish(silent.size(), report.warnings);
    return report;
  }

 private:
  /// One that the catalogue does not know is a metric under its own name.
  void note_gauge(const std::string& name) {
    if (other_gauges_.contains(name) || options_.catalogue->knows(name)) return;
    const auto described = input_.described.find(name);
    const std::string unit = described == input_.described.end() ? "" : described->second.unit;
    other_gauges_.try_emplace(name, Metric{.name = name, .unit = unit, .json_unit = unit}, input_,
                              job_.span, options_);
  }

  const InputFacts& input_;
  Job job_;
  AggregateOptions options_;
  HeardNodes heard_;
  std::deque<MetricTally> metrics_;
  ByName<MetricTally> other_gauges_;
  JobEnergy energy_;
};

Aggregator::Aggregator(const InputFacts& input, const Job& job, const AggregateOptions& options)
    : state_(std::make_unique<State>(input, job, options)) {}

Aggregator::~Aggregator() = default;

void Aggregator::add(const std::string& name, const NodeSamples& node) { state_->add(name, node); }

JobReport Aggregator::finish() && { return state_->finish(); }

JobReport aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options) {
  Aggregator aggregator(samples, job, options);
  for (const auto& name : job.nodes) {
    if (const auto node = samples.nodes.find(name); node != samples.nodes.end())
      aggregator.add(name, node->second);
  }
  return std::move(aggregator).finish();
}

}  // namespace jobwarden
