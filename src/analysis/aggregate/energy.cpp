#include "analysis/aggregate/energy.hpp"

#include <fmt/format.h>

#include <set>

#include "analysis/aggregate/derive.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

// Below this share of the job, filling the gaps would be guessing.
constexpr double kLeastCoverage = 0.5;
constexpr double kCoverageWorthAWarning = 0.99;

/// The job's part of a series' energy, where that part changes. A gap counts at `mean_watts`.
double charged_joules(const Slices& series, Formula& formula, const Shares& charged, Span job,
                      double mean_watts) {
  double joules = mean_watts * charged.seconds_in(job);
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Span span = series.slices[at].span;
    if (const auto watts = formula.evaluate(series.amounts_of(at), to_seconds(span.length())))
      joules += (*watts - mean_watts) * charged.seconds_in(span);
  }
  return joules;
}

double joules_in(Span span, const Slices& series, Formula& formula, double mean_watts) {
  const Integral part = integrate(series, formula, span);
  return part.value + mean_watts * to_seconds(span.length() - part.covered);
}

}  // namespace

PowerTally::PowerTally(std::string_view metric, const InputFacts& input, Span job,
                       const AggregateOptions& options)
    : job_(job),
      is_of_gpus_(metric == "gpu_power"),
      lent_(is_of_gpus_ ? pauses_by_user(options.guard, job) : std::vector<Span>()),
      finder_(*options.catalogue->find(metric), input, *options.catalogue, options.base_power_w) {}

bool PowerTally::add(const NodeSamples& node, double share, const ChargedOf& charged_of) {
  // Whole nodes among finer series then count as series with no readings.
  if (finder_.settle_scope(node)) sums_ = {.series = sums_.series, .shares = sums_.shares};
  const auto add_series = [&](const Slices& series, Formula& formula) {
    const Integral integral = integrate(series, formula, job_);
    if (integral.covered == Duration::zero()) return;
    const double coverage = to_seconds(integral.covered) / to_seconds(job_.length());
    ++sums_.measured_series;
    sums_.measured_shares += share;
    const Shares* charged = charged_of(series.id);
    const bool changes = charged != nullptr && charged->changes();
    const double mean_share = charged != nullptr ? charged->mean_or(share) : share;
    const double mean_watts = integral.value / to_seconds(integral.covered);
    double joules = changes ? charged_joules(series, formula, *charged, job_, mean_watts)
                            : integral.value * mean_share / coverage;
    for (const Span span : lent_)
      joules -= mean_share * joules_in(span, series, formula, mean_watts);
    sums_.joules += std::max(joules, 0.0);
    sums_.coverage += coverage;
  };
  const std::size_t measured_before = sums_.measured_series;
  std::size_t found = finder_.for_each_series(node, job_, add_series).series;
  if (is_of_gpus_) found = sums_.measured_series - measured_before;
  sums_.series += found;
  sums_.shares += share * static_cast<double>(found);
  sums_.most_on_a_node = std::max(sums_.most_on_a_node, found);
  return found > 0;
}

std::optional<double> PowerTally::total(std::size_t nodes_lacking, double share_lacking,
                                        std::string_view field,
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
  if (sums_.measured_shares == 0) return std::nullopt;
  const double shares = sums_.shares + share_lacking * static_cast<double>(sums_.most_on_a_node);
  return sums_.joules * (shares / sums_.measured_shares);
}

JobEnergy::JobEnergy(const InputFacts& input, Span job, const AggregateOptions& options)
    : job_(job),
      base_power_w_(options.base_power_w),
      nodes_("energy_sum", input, job, options),
      gpus_("gpu_power", input, job, options) {}

void JobEnergy::add(const std::string& name, const NodeSamples& node) {
  const double share = node.charged.mean_or(node.share);
  shares_ += share;
  const double power_share = node.power_share.value_or(share);
  power_shares_ += power_share;
  if (!nodes_.add(node, power_share, [&](std::string_view /*id*/) { return &node.charged; })) {
    ++nodes_without_power_;
    share_without_power_ += power_share;
  }
  std::set<std::string, std::less<>> measured;
  // A GPU is all the job's, unless other jobs are known to have had it too.
  gpus_.add(node, 1, [&](std::string_view id) {
    measured.emplace(id);
    const auto found = node.gpus_charged.find(id);
    return found == node.gpus_charged.end() ? nullptr : &found->second;
  });
  if (measured.contains("")) return;
  for (const char* metric : {"gpu_power", "gpu_temperature", "gpu_utilization"}) {
    const auto cards = node.gauges.find(metric);
    if (cards == node.gauges.end()) continue;
    for (const auto& [id, track] : cards->second) {
      if (!id.empty() && measured.insert(id).second)
        gpus_without_power_.push_back(fmt::format("{} GPU {}", name, id));
    }
  }
}

Energy JobEnergy::finish(std::size_t silent_nodes, double silent_share,
                         std::vector<std::string>& warnings) const {
  Energy energy;
  energy.base_j = base_power_w_ * to_seconds(job_.length()) * (shares_ + silent_share);
  if (const auto with_base = nodes_.total(nodes_without_power_ + silent_nodes,
                                          share_without_power_ + silent_share, "cpu_j", warnings)) {
    const double base = base_power_w_ * to_seconds(job_.length()) * (power_shares_ + silent_share);
    if (*with_base >= base * (1 - 1e-9)) {
      energy.cpu_j = std::max(0.0, *with_base - base);
    } else {
      warnings.push_back(fmt::format(
          "cpu_j: energy_sum is below the base power of {} W that it includes; set --base-power-w",
          base_power_w_));
    }
  }
  energy.gpu_j = gpus_.total(silent_nodes, static_cast<double>(silent_nodes), "gpu_j", warnings);
  if (energy.gpu_j && !gpus_without_power_.empty())
    warnings.push_back("gpu_j leaves out what reported no power: " +
                       name_some(gpus_without_power_));
  return energy;
}

}  // namespace jobwarden
