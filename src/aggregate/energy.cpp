#include "aggregate/energy.hpp"

#include "aggregate/derive.hpp"
#include "aggregate/series_finder.hpp"

namespace jobwarden {
namespace {

// Below this share of the job, filling the gaps would be guessing.
constexpr double kLeastCoverage = 0.5;
constexpr double kCoverageWorthAWarning = 0.99;

/// Adds up the energy of several series. A gap is not zero power: it counts at its series' mean,
/// and a series with no readings at the mean of the others.
class EnergyTally {
 public:
  explicit EnergyTally(Duration job_length) : job_seconds_(to_seconds(job_length)) {}

  void add(const Integral& integral) {
    ++series_;
    if (integral.covered == Duration::zero()) return;
    const double coverage = to_seconds(integral.covered) / job_seconds_;
    ++measured_series_;
    joules_ += integral.value / coverage;
    coverage_sum_ += coverage;
  }

  std::optional<double> total(std::string_view field, std::vector<std::string>& warnings) const {
    if (measured_series_ == 0) return std::nullopt;
    const double coverage = coverage_sum_ / series_;
    if (coverage < kCoverageWorthAWarning) {
      warnings.push_back(fmt::format(
          "{}: power readings cover {:.1f} % of the job; {}", field, 100 * coverage,
          coverage < kLeastCoverage ? "too little for a total" : "the rest counts at their mean"));
    }
    if (coverage < kLeastCoverage) return std::nullopt;
    return joules_ * (static_cast<double>(series_) / measured_series_);
  }

 private:
  double job_seconds_;
  int series_ = 0;
  int measured_series_ = 0;
  double joules_ = 0;
  double coverage_sum_ = 0;
};

}  // namespace

Energy job_energy(const SampleSet& samples, const Job& job, const Catalogue& catalogue,
                  double base_power_w, std::vector<std::string>& warnings) {
  const auto share_of = [&](const std::string& name) {
    const auto node = samples.nodes.find(name);
    return node == samples.nodes.end() ? 1 : node->second.share;
  };
  const auto tally = [&](std::string_view name, bool on_every_node) {
    EnergyTally sum(job.span.length());
    const Metric* metric = catalogue.find(name);
    if (metric == nullptr) return sum;
    SeriesFinder finder(*metric, samples, catalogue, base_power_w);
    double share = 1;
    const auto add = [&](const Slices& series, Formula& formula) {
      Integral integral = integrate(series, formula, job.span);
      integral.value *= share;
      sum.add(integral);
    };
    std::size_t most_series = 1;
    std::size_t nodes_lacking = 0;
    for (const auto& node_name : job.nodes) {
      const auto node = samples.nodes.find(node_name);
      const bool silent = node == samples.nodes.end();
      // A GPU is all the job's; of the node it has its share.
      if (on_every_node) share = share_of(node_name);
      const std::size_t found = silent ? 0 : finder.for_each_series(node->second, job.span, add);
      most_series = std::max(most_series, found);
      if (found == 0 && (silent || on_every_node)) ++nodes_lacking;
    }
    for (std::size_t lacking = nodes_lacking * most_series; lacking > 0; --lacking) sum.add({});
    return sum;
  };

  Energy energy;
  double nodes = 0;
  for (const auto& name : job.nodes) nodes += share_of(name);
  energy.base_j = base_power_w * to_seconds(job.span.length()) * nodes;
  if (const auto with_base = tally("energy_sum", true).total("cpu_j", warnings)) {
    if (*with_base >= energy.base_j * (1 - 1e-9)) {
      energy.cpu_j = std::max(0.0, *with_base - energy.base_j);
    } else {
      warnings.push_back(fmt::format(
          "cpu_j: energy_sum is below the base power of {} W that it includes; set --base-power-w",
          base_power_w));
    }
  }
  energy.gpu_j = tally("gpu_power", false).total("gpu_j", warnings);
  return energy;
}

}  // namespace jobwarden
