#include "analysis/aggregate/metric_tally.hpp"

#include <fmt/format.h>

#include <set>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

void append_rows(MetricProfile& into, MetricProfile& from) {
  std::ranges::move(from.rows, std::back_inserter(into.rows));
  into.widest_value = std::max(into.widest_value, from.widest_value);
  widen_extremes(into, from.least, from.most);
}

void append_nodes(MetricTally::Reduced& into, MetricTally::Reduced& from) {
  into.series.insert(into.series.end(), from.series.begin(), from.series.end());
  into.all_series += from.all_series;
  into.dropped += from.dropped;
  if (into.impossible == 0) into.first_impossible = from.first_impossible;
  into.impossible += from.impossible;
  into.bucket = std::max(into.bucket, from.bucket);
  into.coverage_sum += from.coverage_sum;
  into.highest = std::max(into.highest, from.highest);
  append_rows(into.profile, from.profile);
  append_rows(into.unpaused, from.unpaused);
}

std::string first_impossible(const Slices& series, const Formula& formula,
                             const Catalogue& catalogue) {
  const std::string& input = formula.inputs()[series.impossible.first_input];
  const double value = series.impossible.first_value;
  if (series.of_counters) return fmt::format("{} stuck at {}", input, value);
  const std::string unit = catalogue.unit_of(input);
  return unit.empty() || unit == "1" ? fmt::format("{}", value) : fmt::format("{} {}", value, unit);
}

/// For an input that states no step. A tenth more, so that jitter does not decide.
Duration step_at_most(const Slices& series, Span job) {
  Duration sum{};
  std::int64_t count = 0;
  for (const Slice& slice : series.slices) {
    if (!job.contains(slice.span.start) || !job.contains(slice.span.end)) continue;
    sum += slice.span.length();
    ++count;
  }
  return count == 0 ? sum : (sum + sum / 10) / count;
}

}  // namespace

MetricTally::MetricTally(Metric metric, const InputFacts& input, const Job& job,
                         const AggregateOptions& options, std::vector<Span> left_out)
    : metric_(std::move(metric)),
      catalogue_(*options.catalogue),
      input_(input),
      job_(job.span),
      bucket_(options.bucket),
      finder_(metric_, input, *options.catalogue, options.base_power_w),
      row_(job.span, profile_cells(job.nodes.size())),
      unpaused_row_(row_),
      left_out_(std::move(left_out)),
      one_node_(job.nodes.size() == 1) {}

Window MetricTally::window_for(const Slices& series) const {
  Window window{job_, bucket_, input_.all_within_job};
  // A counter that moves in coarse ticks needs buckets of several, however fast it was sampled.
  Duration width = bucket_.value_or(input_.step);
  if (width == Duration::zero() && metric_.min_seconds > 0 && series.of_counters)
    width = step_at_most(series, job_);
  if (width > Duration::zero() && to_seconds(width) < metric_.min_seconds)
    window.bucket = from_seconds(metric_.min_seconds);
  return window;
}

bool MetricTally::includes_others(const NodeSamples& node) const {
  if (scope() == Scope::gpu) return node.gpus_may_be_others;
  return !is_jobs_own(scope()) && (node.share < 1 || input_.shares_unknown);
}

void MetricTally::add_stretch(const Slices& slices, Formula& formula, OpenSeries& series) {
  DerivedSeries derived = series.deriver.derive(slices, formula);
  // A bucket's mean hides a gauge's peak.
  const DerivedSeries single =
      series.deriver.window().bucket && !slices.of_counters
          ? Deriver({job_, {}, input_.all_within_job}).derive(slices, formula)
          : DerivedSeries();
  for (const double value : single.values)
    series.highest = std::max(series.highest, std::optional(value));
  const bool is_whole = slices.is_first && slices.is_last;
  row_.add(derived, is_whole, single);
  if (!left_out_.empty()) unpaused_row_.add(values_outside(derived, left_out_), is_whole);
  DerivedSeries& all = series.all;
  if (is_whole) {
    all = std::move(derived);
    return;
  }
  all.values.reserve(slices.most_in_all);
  all.values.insert(all.values.end(), derived.values.begin(), derived.values.end());
  if (!derived.weights.empty()) all.weights.reserve(slices.most_in_all);
  all.weights.insert(all.weights.end(), derived.weights.begin(), derived.weights.end());
  all.covered += derived.covered;
  all.dropped += derived.dropped;
}

bool MetricTally::end_series(OpenSeries series, Pace pace, Reduced& reduced) {
  row_.end_series();
  unpaused_row_.end_series();
  DerivedSeries& all = series.all;
  reduced.bucket = std::max(reduced.bucket, series.deriver.window().bucket);
  reduced.dropped += all.dropped;
  if (all.values.empty()) return false;
  reduced.series.push_back(reduce_over_time(all.values, pace, all.weights));
  reduced.highest =
      std::max({reduced.highest, series.highest, std::optional(reduced.series.back().max)});
  reduced.coverage_sum +=
      job_.length() == Duration::zero() ? 1 : to_seconds(all.covered) / to_seconds(job_.length());
  return true;
}

MetricTally::Measured MetricTally::measure(const std::string& name, const NodeSamples& node) {
  finder_.settle_scope(node);
  Reduced reduced;
  const auto finish_row = [&](const std::string& row) {
    row_.finish(reduced.profile, name, row, includes_others(node));
    unpaused_row_.finish(reduced.unpaused, name, row, includes_others(node));
  };
  OpenSeries series;
  const auto reduce = [&](const Slices& slices, Formula& formula) {
    if (slices.is_first) series = {Deriver(window_for(slices))};
    add_stretch(slices, formula, series);
    if (!slices.is_last) return;
    if (slices.impossible.count > 0 && reduced.impossible == 0)
      reduced.first_impossible = first_impossible(slices, formula, catalogue_) + " on " + name;
    reduced.impossible += slices.impossible.count;
    if (end_series(std::exchange(series, {}), slices.pace, reduced) && scope() == Scope::gpu) {
      const std::string gpu = fmt::format("{} GPU {}", one_node_ ? "" : name, slices.id);
      finish_row(std::string(trim(gpu)));
    }
  };
  const auto found = finder_.for_each_series(node, job_, reduce);
  finish_row(name);
  if (reduced.profile.rows.size() == 1 && reduced.highest)
    reduced.profile.rows.front().most = *reduced.highest;
  reduced.all_series = found.series;
  return {scope(), found.skipped_other_scope, std::move(reduced)};
}

std::size_t MetricTally::add(const std::string& name, const NodeSamples& node, Measured* ready) {
  if (finder_.settle_scope(node)) {
    reduced_ = {};
    nodes_with_series_ = 0;
    nodes_with_value_.clear();
    skipped_other_scope_ = true;
  }
  has_own_readings_ = has_own_readings_ || node.gauges.contains(metric_.name);
  Measured measured =
      ready != nullptr && ready->scope == scope() ? std::move(*ready) : measure(name, node);
  skipped_other_scope_ = skipped_other_scope_ || measured.skipped_other_scope;
  if (measured.reduced.all_series > 0) ++nodes_with_series_;
  if (!measured.reduced.series.empty()) nodes_with_value_.push_back(name);
  append_nodes(reduced_, measured.reduced);
  return measured.reduced.series.size();
}

void MetricTally::finish(const HeardNodes& heard, Aggregation& aggregation) {
  auto& report = aggregation.figures;
  const bool has_series = reduced_.all_series > 0;
  if (has_series && to_seconds(job_.length()) < metric_.min_seconds && !has_own_readings_) {
    report.unavailable[metric_.name] = "the job was too short to measure";
    return;
  }
  if (has_series && metric_.needs_whole_node && heard.some_are_shared) {
    report.unavailable[metric_.name] = "the job shares its node";
    return;
  }
  warn_of_losses(heard, report);
  if (reduced_.series.empty()) {
    explain_absence(report);
    return;
  }
  // Not every node has a GPU; any other metric that a node lacks is a gap.
  const std::size_t nodes = report.job.nodes.size();
  const std::size_t nodes_with = nodes_with_series_;
  const std::size_t nodes_due =
      metric_.scope == Scope::gpu ? nodes_with + nodes - heard.names.size() : nodes;
  const double coverage = reduced_.coverage_sum / static_cast<double>(reduced_.all_series) *
                          static_cast<double>(nodes_with) / static_cast<double>(nodes_due);
  const auto bucket = reduced_.bucket;
  report.metrics.push_back({.name = metric_.name,
                            .unit = metric_.unit,
                            .json_unit = metric_.json_unit,
                            .scope = finder_.scope(),
                            .series = std::ssize(reduced_.series),
                            .statistics = reduce_across_series(reduced_.series),
                            .coverage = std::min(coverage, 1.0),
                            .bucket_s = bucket ? std::optional(to_seconds(*bucket)) : std::nullopt,
                            .highest = reduced_.highest});
  if (!reduced_.profile.rows.empty())
    aggregation.profile.metrics[metric_.name] = std::move(reduced_.profile);
  if (!reduced_.unpaused.rows.empty())
    aggregation.profile.unpaused[metric_.name] = std::move(reduced_.unpaused);
}

void MetricTally::warn_of_losses(const HeardNodes& heard, JobReport& report) const {
  const auto warn = [&](std::string_view text) {
    report.warnings.push_back(fmt::format("{}: {}", metric_.name, text));
  };
  if (reduced_.dropped > 0)
    warn(counted(reduced_.dropped, "interval") + " dropped for a counter reset or glitch");
  if (reduced_.impossible > 0) {
    warn(fmt::format("{} left out, such as {}", counted(reduced_.impossible, "impossible reading"),
                     reduced_.first_impossible));
  }
  if (skipped_other_scope_) {
    warn(fmt::format("the input has both totals and their parts; only one was used, per {}",
                     scope_name(finder_.scope())));
  }
  const auto& with_value = nodes_with_value_;
  if (metric_.core && !with_value.empty() && with_value.size() < heard.names.size()) {
    const std::set<std::string_view> measured(with_value.begin(), with_value.end());
    std::vector<std::string> others = heard.names;
    std::erase_if(others, [&](const std::string& node) { return measured.contains(node); });
    warn(fmt::format("measured on {} of {} nodes, not on {}", with_value.size(),
                     report.job.nodes.size(), name_some(others)));
  }
}

void MetricTally::explain_absence(JobReport& report) const {
  if (reduced_.impossible > 0) {
    report.unavailable[metric_.name] =
        "its readings are impossible, such as " + reduced_.first_impossible;
    return;
  }
  for (const auto& input : finder_.usual_inputs()) {
    if (const auto reason = input_.missing.find(input); reason != input_.missing.end()) {
      report.unavailable[metric_.name] = reason->second;
      return;
    }
  }
  if (reduced_.all_series > 0) {
    report.unavailable[metric_.name] =
        job_.length() < 2 * input_.step
            ? "the job was too short to measure"
            : "the readings give no value within the job (too few, reset, a zero divisor, or parts "
              "with no time in common)";
  } else if (metric_.core) {
    report.unavailable[metric_.name] = "no readings in the input";
  }
}

}  // namespace jobwarden
