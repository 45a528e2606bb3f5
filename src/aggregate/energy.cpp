#include "aggregate/energy.hpp"

#include <fmt/format.h>

#include "aggregate/derive.hpp"

namespace jobwarden {
namespace {

// Below this share of the job, filling the gaps would be guessing.
constexpr double kLeastCoverage = 0.5;
constexpr double kCoverageWorthAWarning = 0.99;

}  // namespace

PowerTally::PowerTally(std::string_view metric, const InputFacts& input, Span job,
                       const AggregateOptions& options)
    : job_(job),
      finder_(*options.catalogue->find(metric), input, *options.catalogue, options.base_power_w) {}

bool PowerTally::add(const NodeSamples& node, double share) {
  // Whole nodes among finer series then count as series with no readings.
  if (finder_.settle_scope(node)) sums_ = {.series = sums_.series};
  const auto add_series = [&](const Slices& series, Formula& formula) {
    const Integral integral = integrate(series, formula, job_);
    if (integral.covered == Duration::zero()) return;
    const double coverage = to_seconds(integral.covered) / to_seconds(job_.length());
    ++sums_.measured_series;
    sums_.joules += integral.value * share / coverage;
    sums_.coverage += coverage;
  };
  const std::size_t found = finder_.for_each_series(node, job_, add_series).series;
  sums_.series += found;
  sums_.most_on_a_node = std::max(sums_.most_on_a_node, found);
  return found > 0;
}

std::optional<double> PowerTally::total(std::size_t nodes_lacking, std::string_view field,
                                        std::vector<std::string>& warnings) const {
  if (sums_.measured_series == 0) return std::nullopt;
  const auto series = static_cast<double>(sums_.series + nodes_lacking * sums_.most_on_a_node);
  const double coverage = sums_.coverage / series;
  if (coverage < kCoverageWorthAWarning) {
    warnings.push_back(fmt::format(
        "{}: power readings cover {:.1f} % of the job; {}", field, 100 * coverage,
        coverage < kLeastCoverage ? "too little for a total" : "the rest counts at their mean"));
  }
  if (coverage < kLeastCoverage) return std::nullopt;
  return sums_.joules * (series / static_cast<double>(sums_.measured_series));
}

JobEnergy::JobEnergy(const InputFacts& input, Span job, const AggregateOptions& options)
    : job_(job),
      base_power_w_(options.base_power_w),
      nodes_("energy_sum", input, job, options),
      gpus_("gpu_power", input, job, options) {}

void JobEnergy::add(const NodeSamples& node) {
  shares_ += node.share;
  // A GPU is all the job's; of the node it has its share.
  if (!nodes_.add(node, node.share)) ++nodes_without_power_;
  gpus_.add(node, 1);
}

Energy JobEnergy::finish(std::size_t silent_nodes, std::vector<std::string>& warnings) const {
  Energy energy;
  energy.base_j =
      base_power_w_ * to_seconds(job_.length()) * (shares_ + static_cast<double>(silent_nodes));
  if (const auto with_base = nodes_.total(nodes_without_power_ + silent_nodes, "cpu_j", warnings)) {
    if (*with_base >= energy.base_j * (1 - 1e-9)) {
      energy.cpu_j = std::max(0.0, *with_base - energy.base_j);
    } else {
      warnings.push_back(fmt::format(
          "cpu_j: energy_sum is below the base power of {} W that it includes; set --base-power-w",
          base_power_w_));
    }
  }
  energy.gpu_j = gpus_.total(silent_nodes, "gpu_j", warnings);
  return energy;
}

}  // namespace jobwarden
