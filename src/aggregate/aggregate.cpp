#include "aggregate/aggregate.hpp"

#include <algorithm>
#include <set>

#include "aggregate/derive.hpp"
#include "aggregate/energy.hpp"
#include "aggregate/reduce.hpp"
#include "aggregate/series_finder.hpp"
#include "core/text.hpp"

namespace jobwarden {
namespace {

/// What steps 1 and 2 leave of one metric.
struct Tally {
  std::vector<SeriesStatistics> series;
  std::size_t all_series = 0;  // Also those with no value.
  std::size_t dropped = 0;
  std::size_t suspect = 0;
  double coverage_sum = 0;
  std::size_t nodes_with_series = 0;
  std::vector<std::string> nodes_without_value;
};

class Aggregation {
 public:
  Aggregation(const SampleSet& samples, const Job& job, const AggregateOptions& options)
      : samples_(samples),
        catalogue_(*options.catalogue),
        base_power_w_(options.base_power_w),
        window_{job.span, options.bucket ? options.bucket : samples.widest_step,
                samples.all_within_job},
        report_{.job = job, .warnings = samples.warnings} {
    for (const auto& node : job.nodes) {
      (samples.nodes.contains(node) ? heard_ : silent_).push_back(node);
    }
  }

  JobReport run() && {
    if (!silent_.empty()) report_.warnings.push_back("no samples from " + name_some(silent_));
    for (const Metric& metric : catalogue_.metrics()) add(metric);
    for (const Metric& metric : other_gauges()) add(metric);
    report_.energy = job_energy(samples_, report_.job, catalogue_, base_power_w_, report_.warnings);
    return std::move(report_);
  }

 private:
  std::vector<Metric> other_gauges() const {
    std::set<std::string> names;
    for (const auto& node : heard_) {
      for (const auto& [name, tracks] : samples_.nodes.at(node).gauges) names.insert(name);
    }
    std::vector<Metric> metrics;
    for (const auto& name : names) {
      if (catalogue_.find(name) != nullptr || catalogue_.is_input(name)) continue;
      const auto described = samples_.described.find(name);
      const std::string unit = described == samples_.described.end() ? "" : described->second.unit;
      metrics.push_back({.name = name, .unit = unit, .json_unit = unit});
    }
    return metrics;
  }

  /// A counter that moves in coarse ticks needs buckets of several, however fast it was sampled.
  Window window_for(const Metric& metric) const {
    Window window = window_;
    const Duration width = window.bucket.value_or(samples_.step);
    if (width > Duration::zero() && to_seconds(width) < metric.min_seconds)
      window.bucket = from_seconds(metric.min_seconds);
    return window;
  }

  Tally tally_series(SeriesFinder& finder, const Window& window) const {
    Tally tally;
    const Duration length = window_.job.length();
    const auto reduce = [&](const Slices& slices, Formula& formula) {
      DerivedSeries derived = derive(slices, formula, window);
      tally.dropped += derived.dropped;
      tally.suspect += derived.suspect;
      if (derived.values.empty()) return;
      tally.series.push_back(reduce_over_time(derived.values));
      tally.coverage_sum +=
          length == Duration::zero() ? 1 : to_seconds(derived.covered) / to_seconds(length);
    };
    for (const auto& node : heard_) {
      const std::size_t with_value = tally.series.size();
      const std::size_t found =
          finder.for_each_series(samples_.nodes.at(node), window_.job, reduce);
      tally.all_series += found;
      if (found > 0) ++tally.nodes_with_series;
      if (tally.series.size() == with_value) tally.nodes_without_value.push_back(node);
    }
    return tally;
  }

  void add(const Metric& metric) {
    SeriesFinder finder(metric, samples_, catalogue_, base_power_w_);
    const Window window = window_for(metric);
    const Tally tally = tally_series(finder, window);
    if (tally.all_series > 0 && to_seconds(window_.job.length()) < metric.min_seconds &&
        !has_own_readings(metric)) {
      report_.unavailable[metric.name] = "the job was too short to measure";
      return;
    }
    if (tally.all_series > 0 && metric.needs_whole_node && shares_a_node()) {
      report_.unavailable[metric.name] = "the job shares its node";
      return;
    }
    warn_of_losses(metric, finder, tally);
    if (tally.series.empty()) {
      explain_absence(metric, finder, tally);
      return;
    }
    // Not every node has a GPU; any other metric that a node lacks is a gap.
    const std::size_t nodes_with = tally.nodes_with_series;
    const std::size_t nodes_due =
        metric.scope == Scope::gpu ? nodes_with + silent_.size() : report_.job.nodes.size();
    const double coverage = tally.coverage_sum / static_cast<double>(tally.all_series) *
                            static_cast<double>(nodes_with) / static_cast<double>(nodes_due);
    report_.metrics.push_back(
        {.name = metric.name,
         .unit = metric.unit,
         .json_unit = metric.json_unit,
         .scope = finder.scope(),
         .series = std::ssize(tally.series),
         .statistics = reduce_across_series(tally.series),
         .coverage = std::min(coverage, 1.0),
         .bucket_s = window.bucket ? std::optional(to_seconds(*window.bucket)) : std::nullopt});
  }

  bool shares_a_node() const {
    return std::ranges::any_of(
        heard_, [&](const std::string& node) { return samples_.nodes.at(node).share < 1; });
  }

  bool has_own_readings(const Metric& metric) const {
    return std::ranges::any_of(heard_, [&](const std::string& node) {
      return samples_.nodes.at(node).gauges.contains(metric.name);
    });
  }

  void warn_of_losses(const Metric& metric, const SeriesFinder& finder, const Tally& tally) {
    const auto warn = [&](std::string_view text) {
      report_.warnings.push_back(fmt::format("{}: {}", metric.name, text));
    };
    if (tally.dropped > 0) {
      warn(counted(tally.dropped, "interval") + " dropped for a counter reset or glitch");
    }
    if (tally.suspect > 0) {
      warn(
          "a counter fell, stood still and came back; if that was a glitch, max_p90 and mean are "
          "too high");
    }
    if (finder.skipped_other_scope()) {
      warn(fmt::format("the input has both totals and their parts; only one was used, per {}",
                       scope_name(finder.scope())));
    }
    if (metric.core && !tally.series.empty() && !tally.nodes_without_value.empty()) {
      warn(fmt::format("measured on {} of {} nodes, not on {}",
                       heard_.size() - tally.nodes_without_value.size(), report_.job.nodes.size(),
                       name_some(tally.nodes_without_value)));
    }
  }

  void explain_absence(const Metric& metric, const SeriesFinder& finder, const Tally& tally) {
    for (const auto& input : finder.usual_inputs()) {
      if (const auto reason = samples_.missing.find(input); reason != samples_.missing.end()) {
        report_.unavailable[metric.name] = reason->second;
        return;
      }
    }
    if (tally.all_series > 0) {
      report_.unavailable[metric.name] =
          "the readings give no value within the job (too few, reset, a zero divisor, or parts "
          "with no time in common)";
    } else if (metric.core) {
      report_.unavailable[metric.name] = "no readings in the input";
    }
  }

  const SampleSet& samples_;
  const Catalogue& catalogue_;
  double base_power_w_;
  Window window_;
  JobReport report_;
  std::vector<std::string> heard_;
  std::vector<std::string> silent_;
};

}  // namespace

JobReport aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options) {
  return Aggregation(samples, job, options).run();
}

}  // namespace jobwarden
