#include "analysis/aggregate/aggregate.hpp"

#include <atomic>
#include <set>

#include "analysis/aggregate/downsample.hpp"
#include "analysis/aggregate/energy.hpp"
#include "analysis/aggregate/tallies.hpp"
#include "analysis/aggregate/unknown_counters.hpp"
#include "analysis/aggregate/untimed.hpp"
#include "base/core/lanes.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {

namespace {

using MeasuredMetrics = ByName<MetricTally::Measured>;
using NextNode = std::function<std::optional<PendingNode>()>;
using AddNode = std::function<void(const std::string&, const NodeSamples&, MeasuredMetrics)>;

class NodeLane final : public Lane {
 public:
  NodeLane(const NextNode& next, Tallies own, AddNode add, std::size_t threads)
      : next_(next), own_(std::move(own)), add_(std::move(add)), threads_(threads) {}

  bool take() override {
    pending_ = next_().value_or(PendingNode());
    return pending_.load != nullptr;
  }

  void work() override {
    node_ = std::exchange(pending_.load, nullptr)();
    std::vector<std::function<void()>> tasks;
    tasks.reserve(pending_.also.size());
    for (const auto& also : pending_.also) tasks.emplace_back([&] { also(*node_); });
    own_.for_each_on(*node_, [&](MetricTally& metric) {
      tasks.emplace_back([&, result = &measured_[metric.name()]] {
        *result = metric.measure(pending_.name, *node_);
      });
    });
    std::atomic<std::size_t> next = 0;
    on_threads(has_stowed(*node_) ? threads_ : 1, [&] {
      for (std::size_t at = next++; at < tasks.size(); at = next++) tasks[at]();
    });
  }

  void finish() override {
    add_(pending_.name, *node_, std::exchange(measured_, {}));
    node_.reset();
  }

 private:
  const NextNode& next_;
  Tallies own_;
  AddNode add_;
  std::size_t threads_;  // For the metrics of one large node.
  PendingNode pending_;
  std::shared_ptr<const NodeSamples> node_;
  MeasuredMetrics measured_;
};

std::shared_ptr<const NodeSamples> with_all_tracks(const NodeSamples& node) {
  if (node.packed.empty() && !has_stowed(node)) return {std::shared_ptr<void>(), &node};
  auto unpacked = std::make_shared<NodeSamples>(node);
  load_what_fits(*unpacked);
  return unpacked;
}

/// Of several types of node, the mean gives the right energy.
AggregateOptions with_base_power_of(const std::vector<std::string>& nodes,
                                    AggregateOptions options) {
  if (options.node_types == nullptr) return options;
  double watts = 0;
  std::size_t typed = 0;
  for (const std::string& node : nodes) {
    const auto own = options.node_types->type_of({node}).base_power_w;
    watts += own.value_or(options.base_power_w);
    typed += own ? 1 : 0;
  }
  if (typed == 0) return options;
  options.base_power_w = watts / static_cast<double>(nodes.size());
  options.base_power_is_stated = options.base_power_is_stated || typed == nodes.size();
  return options;
}

/// Nothing unless every node's are known.
std::optional<std::int64_t> cpus_held(const Aggregation& job) {
  const auto& by_node = job.profile.cpus;
  std::int64_t sum = 0;
  for (const auto& [node, cpus] : by_node) {
    if (cpus == 0) return std::nullopt;
    sum += cpus;
  }
  return sum > 0 && by_node.size() == job.figures.job.nodes.size() ? std::optional(sum)
                                                                   : std::nullopt;
}

}  // namespace

class Aggregator::State {
 public:
  State(const InputFacts& input, const Job& job, const AggregateOptions& options)
      : input_(input),
        job_(job),
        options_(with_base_power_of(job.nodes, options)),
        profile_{.left_out = times_not_to_judge(options.guard, job.span, options.restart)},
        metrics_(input, job_, options_, profile_.left_out),
        energy_(input, job.span, options_),
        unknown_counters_(input, *options.catalogue) {}

  void add_all(const NextNode& given) {
    // With no other node to keep the threads busy, the energy is worked out beside the metrics.
    has_energy_apart_ = job_.nodes.size() == 1;
    const NextNode next = [&] {
      auto node = given();
      if (node && has_energy_apart_)
        node->also.emplace_back(std::bind_front(&JobEnergy::add, &energy_, node->name));
      return node;
    };
    run_lanes(std::min(options_.threads, job_.nodes.size()), [&] {
      return std::make_unique<NodeLane>(
          next, Tallies(input_, job_, options_, profile_.left_out),
          std::bind_front(&State::add, this),
          std::max<std::size_t>(options_.threads / std::max<std::size_t>(job_.nodes.size(), 1), 1));
    });
  }

  void add(const std::string& name, const NodeSamples& node, MeasuredMetrics ready) {
    heard_.names.push_back(name);
    heard_.some_are_shared = heard_.some_are_shared || node.share < 1;
    std::map<Scope, std::size_t> most_series;
    metrics_.for_each_on(node, [&](MetricTally& metric) {
      const auto found = ready.find(metric.name());
      const std::size_t series =
          metric.add(name, node, found == ready.end() ? nullptr : &found->second);
      most_series[metric.scope()] = std::max(most_series[metric.scope()], series);
    });
    if (!has_energy_apart_) energy_.add(name, node);
    unknown_counters_.add(node);
    if (conflict_.empty() && !node.conflict.empty())
      conflict_ = fmt::format("on {}, {}", name, node.conflict);
    shares_ += node.charged.mean_or(node.share);
    profile_.cpus[name] = node.cpus > 0 ? node.cpus : static_cast<int>(most_series[Scope::cpu]);
    const auto gpus = static_cast<std::int64_t>(most_series[Scope::gpu]);
    profile_.gpus += gpus;
    own_gpus_ += node.gpus_may_be_others ? 0 : gpus;
  }

  Aggregation finish() {
    Aggregation aggregation{{.job = job_, .warnings = input_.warnings}, std::move(profile_)};
    JobReport& report = aggregation.figures;
    report.guard = options_.guard;
    aggregation.profile.cells = profile_cells(job_.nodes.size());
    const std::set<std::string_view> heard(heard_.names.begin(), heard_.names.end());
    std::vector<std::string> silent = job_.nodes;
    std::erase_if(silent, [&](const std::string& node) { return heard.contains(node); });
    if (!silent.empty()) report.warnings.push_back("no samples from " + name_some(silent));
    metrics_.for_each([&](MetricTally& metric) { metric.finish(heard_, aggregation); });
    const double silent_share = input_.silent_share.value_or(static_cast<double>(silent.size()));
    report.energy = energy_.finish(silent.size(), silent_share, report.warnings);
    report.energy.base_is_stated = options_.base_power_is_stated;
    report.allocation.shared = heard_.some_are_shared || input_.shares_unknown;
    if (!input_.shares_unknown) report.allocation.nodes = shares_ + silent_share;
    if (!input_.shares_unknown) report.allocation.cpus = cpus_held(aggregation);
    if (own_gpus_ > 0) report.allocation.gpus = own_gpus_;
    if (input_.shares_unknown) report.energy = {.gpu_j = report.energy.gpu_j};
    if (!conflict_.empty())
      report.warnings.push_back("of readings at one time the later file's counted: " + conflict_);
    unknown_counters_.withdraw_from(aggregation);
    forget_assumed_times(input_, aggregation);
    report.plots = downsample(aggregation);
    if (const NodeTypes* types = options_.node_types) {
      report.allocation.node_type = types->name_of(job_.nodes);
      report.plots.peaks = types->type_of(job_.nodes).peaks;
    }
    return aggregation;
  }

 private:
  const InputFacts& input_;
  Job job_;
  AggregateOptions options_;
  HeardNodes heard_;
  Profile profile_;
  Tallies metrics_;
  JobEnergy energy_;
  UnknownCounters unknown_counters_;
  std::string conflict_;
  bool has_energy_apart_ = false;
  double shares_ = 0;
  std::int64_t own_gpus_ = 0;
};

Aggregator::Aggregator(const InputFacts& input, const Job& job, const AggregateOptions& options)
    : state_(std::make_unique<State>(input, job, options)) {}

Aggregator::~Aggregator() = default;

void Aggregator::add(const std::string& name, const NodeSamples& node) {
  state_->add(name, node, {});
}

void Aggregator::add_all(const NextNode& next) { state_->add_all(next); }

Aggregation Aggregator::finish() && { return state_->finish(); }

Aggregation aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options,
                      std::uint64_t* fingerprint_of_nodes) {
  Aggregator aggregator(samples, job, options);
  std::atomic<std::uint64_t> fingerprints = 0;
  auto name = job.nodes.begin();
  aggregator.add_all([&]() -> std::optional<PendingNode> {
    while (name != job.nodes.end() && !samples.nodes.contains(*name)) ++name;
    if (name == job.nodes.end()) return std::nullopt;
    const auto found = samples.nodes.find(*name++);
    PendingNode node{found->first, [found] { return with_all_tracks(found->second); }};
    if (fingerprint_of_nodes != nullptr)
      node.also.emplace_back(
          [&, found](const NodeSamples& all) { fingerprints += fingerprint(found->first, all); });
    return node;
  });
  if (fingerprint_of_nodes != nullptr) *fingerprint_of_nodes = fingerprints;
  return std::move(aggregator).finish();
}

}  // namespace jobwarden
