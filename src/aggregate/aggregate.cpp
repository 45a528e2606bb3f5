#include "aggregate/aggregate.hpp"

#include <deque>
#include <set>

#include "aggregate/downsample.hpp"
#include "aggregate/energy.hpp"
#include "aggregate/metric_tally.hpp"
#include "core/text.hpp"
#include "job/pauses.hpp"

namespace jobwarden {

class Aggregator::State {
 public:
  State(const InputFacts& input, const Job& job, const AggregateOptions& options)
      : input_(input), job_(job), options_(options), energy_(input, job.span, options) {
    profile_.left_out = times_not_to_judge(options.guard, job.span, options.restart);
    for (const Metric& metric : options.catalogue->metrics())
      metrics_.emplace_back(metric, input, job, options, profile_.left_out);
  }

  void add(const std::string& name, const NodeSamples& node) {
    heard_.names.push_back(name);
    heard_.some_are_shared = heard_.some_are_shared || node.share < 1;
    for (const auto& [gauge, tracks] : node.gauges) note_gauge(gauge);
    std::map<Scope, std::size_t> most_series;
    const auto add_to = [&](MetricTally& metric) {
      const std::size_t series = metric.add(name, node);
      most_series[metric.scope()] = std::max(most_series[metric.scope()], series);
    };
    for (MetricTally& metric : metrics_) add_to(metric);
    for (auto& [gauge, metric] : other_gauges_) add_to(metric);
    energy_.add(node);
    shares_ += node.share;
    profile_.cpus[name] = node.cpus > 0 ? node.cpus : static_cast<int>(most_series[Scope::cpu]);
    const auto gpus = static_cast<std::int64_t>(most_series[Scope::gpu]);
    profile_.gpus += gpus;
    own_gpus_ += node.gpus_may_be_others ? 0 : gpus;
  }

  JobReport finish() {
    JobReport report{.job = job_, .warnings = input_.warnings, .profile = std::move(profile_)};
    report.guard = options_.guard;
    report.profile.cells = profile_cells(job_.nodes.size());
    const std::set<std::string_view> heard(heard_.names.begin(), heard_.names.end());
    std::vector<std::string> silent = job_.nodes;
    std::erase_if(silent, [&](const std::string& node) { return heard.contains(node); });
    if (!silent.empty()) report.warnings.push_back("no samples from " + name_some(silent));
    for (MetricTally& metric : metrics_) metric.finish(heard_, report);
    for (auto& [gauge, metric] : other_gauges_) metric.finish(heard_, report);
    report.energy = energy_.finish(silent.size(), report.warnings);
    report.allocation.shared = heard_.some_are_shared || input_.shares_unknown;
    if (!input_.shares_unknown)
      report.allocation.nodes = shares_ + static_cast<double>(silent.size());
    if (own_gpus_ > 0) report.allocation.gpus = own_gpus_;
    report.plots = downsample(report);
    return report;
  }

 private:
  /// One that the catalogue does not know is a metric under its own name.
  void note_gauge(const std::string& name) {
    if (other_gauges_.contains(name) || options_.catalogue->knows(name)) return;
    const auto described = input_.described.find(name);
    const std::string unit = described == input_.described.end() ? "" : described->second.unit;
    other_gauges_.try_emplace(name, Metric{.name = name, .unit = unit, .json_unit = unit}, input_,
                              job_, options_, profile_.left_out);
  }

  const InputFacts& input_;
  Job job_;
  AggregateOptions options_;
  HeardNodes heard_;
  std::deque<MetricTally> metrics_;
  ByName<MetricTally> other_gauges_;
  JobEnergy energy_;
  Profile profile_;
  double shares_ = 0;
  std::int64_t own_gpus_ = 0;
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
