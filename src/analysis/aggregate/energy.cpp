#include "analysis/aggregate/energy.hpp"

#include <fmt/format.h>

#include "analysis/aggregate/derive.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

// Below this share of the job, filling the gaps would be guessing.
constexpr double kLeastCoverage = 0.5;
constexpr double kCoverageWorthAWarning = 0.99;

/// The energy of one series, a stretch at a time. A gap counts at the series' mean.
class SeriesEnergy {
 public:
  /// `charged` may be null. The times in `lent` are not the job's.
  SeriesEnergy(Span job, std::span<const Span> lent, const Shares* charged)
      : job_(job), lent_(lent), charged_(charged), while_lent_(lent.size()) {}

  void add(const Slices& series, Formula& formula) {
    whole_ = integrate(series, formula, job_, whole_);
    for (std::size_t at = 0; at < lent_.size(); ++at)
      while_lent_[at] = integrate(series, formula, lent_[at], while_lent_[at]);
    if (!share_changes()) return;
    for (std::size_t at = 0; at < series.slices.size(); ++at) {
      const Span span = series.slices[at].span;
      const auto watts = formula.evaluate(series.amounts_of(at), to_seconds(span.length()));
      if (!watts) continue;
      const double seconds = charged_->seconds_in(span);
      charged_joules_ += *watts * seconds;
      charged_seconds_ += seconds;
    }
  }

  bool is_measured() const { return whole_.covered != Duration::zero(); }
  double coverage() const { return to_seconds(whole_.covered) / to_seconds(job_.length()); }

  /// The job's part, which is `share` where no other is charged.
  double joules(double share) const {
    const double mean_share = charged_ != nullptr ? charged_->mean_or(share) : share;
    const double mean_watts = whole_.value / to_seconds(whole_.covered);
    double sum = share_changes() ? charged_joules_ +
                                       mean_watts * (charged_->seconds_in(job_) - charged_seconds_)
                                 : whole_.value * mean_share / coverage();
    Integral own = whole_;
    Duration own_time = job_.length();
    for (std::size_t at = 0; at < lent_.size(); ++at) {
      const auto [measured, covered] = while_lent_[at];
      sum -= mean_share * (measured + mean_watts * to_seconds(lent_[at].length() - covered));
      own = {own.value - measured, own.covered - covered};
      own_time -= lent_[at].length();
    }
    // What others drew meanwhile says nothing about the gaps in the job's own time.
    if (own.covered > Duration::zero()) {
      const double own_watts = own.value / to_seconds(own.covered);
      sum += mean_share * (own_watts - mean_watts) * to_seconds(own_time - own.covered);
    }
    return std::max(sum, 0.0);
  }

 private:
  bool share_changes() const { return charged_ != nullptr && charged_->changes(); }

  Span job_;
  std::span<const Span> lent_;
  const Shares* charged_;
  Integral whole_;
  std::vector<Integral> while_lent_;
  double charged_joules_ = 0;
  double charged_seconds_ = 0;
};

}  // namespace

PowerTally::PowerTally(std::string_view metric, const InputFacts& input, Span job,
                       const AggregateOptions& options)
    : job_(job),
      is_of_gpus_(metric == "gpu_power"),
      lent_(is_of_gpus_ ? pauses_by_user(options.guard, job) : std::vector<Span>()),
      finder_(*options.catalogue->find(metric), input, *options.catalogue, options.base_power_w) {}

bool PowerTally::add(const NodeSamples& node, double share, const ChargedOf& charged_of,
                     Ids* measured) {
  // Whole nodes among finer series then count as series with no readings.
  if (finder_.settle_scope(node)) sums_ = {.series = sums_.series, .shares = sums_.shares};
  SeriesEnergy energy(job_, {}, nullptr);
  const auto add_stretch = [&](const Slices& series, Formula& formula) {
    if (series.is_first) energy = SeriesEnergy(job_, lent_, charged_of(series.id));
    energy.add(series, formula);
    if (!series.is_last || !energy.is_measured()) return;
    if (measured != nullptr) measured->emplace(series.id);
    ++sums_.measured_series;
    sums_.measured_shares += share;
    sums_.joules += energy.joules(share);
    sums_.coverage += energy.coverage();
  };
  const std::size_t measured_before = sums_.measured_series;
  std::size_t found = finder_.for_each_series(node, job_, add_stretch).series;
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
  PowerTally::Ids measured;
  // A GPU is all the job's, unless other jobs are known to have had it too.
  gpus_.add(
      node, 1,
      [&](std::string_view id) {
        const auto found = node.gpus_charged.find(id);
        return found == node.gpus_charged.end() ? nullptr : &found->second;
      },
      &measured);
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
