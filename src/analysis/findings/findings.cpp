#include "analysis/findings/findings.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/findings/devices.hpp"
#include "analysis/findings/examinations.hpp"
#include "analysis/findings/job_figures.hpp"
#include "analysis/findings/peak_use.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "model/job/statistic.hpp"
#include "model/samples/formula.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kMostNamed = 32;

/// A threshold, evidence, or a metric's mean in the JSON's unit, which then joins the evidence.
std::optional<double> look_up(const std::string& name, const Rule& rule, const Activity& job,
                              Evidence& evidence) {
  if (rule.thresholds.contains(name)) return rule.thresholds.at(name);
  if (evidence.numbers.contains(name)) return evidence.numbers[name];
  const auto parts = metric_and_statistic(name);
  const Lines lines = job.lines(parts ? parts->first : name);
  if (!names_a_request(name) && !job.speak_for_job(lines)) return std::nullopt;
  if (const auto figure = dotted_figure(job.report(), name))
    return evidence.numbers[name] = *figure;
  const MetricSummary* metric = job.report().metric(name);
  if (metric == nullptr) return std::nullopt;
  return evidence.numbers[name] =
             mean_of(lines) / unit_factor(metric->json_unit, metric->unit).value_or(1);
}

std::string number_in_words(const std::string& name, double value) {
  if (name.ends_with("_s") && !name.ends_with("_per_s") && std::abs(value) < kLongestSeconds)
    return format_duration(from_seconds(value));
  // 40, not the 40.0 that suggests more precision, and 0 for 1e-9.
  const double rounded = std::round(value * 1000) / 1000;
  return rounded == std::round(rounded) ? fmt::format("{:.0f}", rounded) : format_figure(rounded);
}

/// Nothing if a figure that it needs is missing. NaN if it divides by zero.
std::optional<double> value_of(const std::string& text, const Rule& rule, const Activity& job,
                               Evidence& evidence) {
  Formula formula(text, 0);
  std::vector<double> values;
  for (const auto& name : formula.inputs()) {
    const auto value = look_up(name, rule, job, evidence);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return formula.evaluate(values, to_seconds(job.report().job.span.length()))
      .value_or(std::nan(""));
}

std::string fill_in(std::string_view text, const Rule& rule, const Activity& job,
                    Evidence& evidence) {
  return with_placeholders(text, [&](const std::string& inner) -> std::optional<std::string> {
    if (evidence.words.contains(inner)) return evidence.words[inner];
    if (!is_one_name(inner) && !rule.arithmetic.contains(inner)) return std::nullopt;
    const bool is_a_name = !rule.arithmetic.contains(inner);
    const auto number =
        is_a_name ? look_up(inner, rule, job, evidence) : value_of(inner, rule, job, evidence);
    if (!number || std::isnan(*number)) return "?";
    return number_in_words(inner.find_first_of("+-*/(") == std::string::npos ? inner : "", *number);
  });
}

Finding word_finding(const Rule& rule, const Activity& job, Evidence evidence) {
  evidence.words["where"] = name_some(evidence.where);
  evidence.words["worst"] = evidence.where.empty() ? "" : evidence.where.front();
  evidence.where.resize(std::min(evidence.where.size(), kMostNamed));
  for (auto& name : evidence.where) name = printable(name);
  return {rule.name,
          rule.severity,
          fill_in(rule.message, rule, job, evidence),
          fill_in(rule.action, rule, job, evidence),
          evidence.numbers,
          evidence.where};
}

void apply_rule(const Rule& rule, Sufficiency limits, Aggregation& aggregation) {
  JobReport& report = aggregation.figures;
  limits.min_seconds = rule.min_seconds.value_or(limits.min_seconds);
  if (!rule.enabled || to_seconds(report.job.span.length()) < limits.min_seconds) return;
  const Activity job(aggregation, limits, Activity::Pauses::left_out);
  auto evidence = find_examination(rule.examine)->measure(job, rule.thresholds);
  if (!evidence) return;
  std::erase_if(evidence->numbers, [](const auto& one) { return !std::isfinite(one.second); });
  const auto condition = value_of(rule.when, rule, job, *evidence);
  if (!condition) return;
  const bool fires = std::abs(*condition) > 0;
  ++report.rules_checked;
  const bool explained = std::ranges::any_of(report.findings, [&](const Finding& earlier) {
    return std::ranges::count(rule.unless, earlier.rule) > 0;
  });
  if (fires && !explained) report.findings.push_back(word_finding(rule, job, *evidence));
}

/// Over the whole job: what is held during a pause is held all the same.
Efficiency efficiency_of(const Aggregation& aggregation) {
  const Activity job(aggregation, {.min_coverage = 0.5}, Activity::Pauses::counted);
  Efficiency efficiency;
  if (const Lines nodes = job.cpu_percent(false); job.speak_for_job(nodes)) {
    const bool cpus_known =
        std::ranges::all_of(nodes, [&](const Line& node) { return job.cpus_of(node.node) > 0; });
    double busy = 0;
    double held = 0;
    for (const Line& node : nodes) {
      const int weight = cpus_known ? job.cpus_of(node.node) : 1;
      busy += node.mean * weight;
      held += weight;
    }
    efficiency.cpu_percent = std::min(busy / held, 100.0);
  }
  const Lines gpus = job.lines("gpu_utilization");
  if (!gpus.empty() && 2 * std::ssize(gpus) >= job.profile().gpus)
    efficiency.gpu_percent = mean_of(gpus);
  return efficiency;
}

}  // namespace

JobReport judge(Aggregation aggregation, const FindingOptions& options) {
  JobReport& report = aggregation.figures;
  Peaks& peaks = report.plots.peaks;
  if (!peaks.gflops) peaks.gflops = options.peaks.gflops;
  if (!peaks.memory_gb_s) peaks.memory_gb_s = options.peaks.memory_gb_s;
  report.peak_use = peak_use_of(aggregation);
  report.efficiency = efficiency_of(aggregation);
  if (options.pauses_unknown) {
    report.warnings.emplace_back(
        "a spool does not say when the job was paused, so it gives no findings");
  } else {
    report.devices =
        devices_of(Activity(aggregation, options.rules->sufficiency, Activity::Pauses::left_out),
                   aggregation.nodes_with_agents);
    for (const Rule& rule : options.rules->list)
      apply_rule(rule, options.rules->sufficiency, aggregation);
    std::ranges::stable_sort(report.findings, std::greater{}, &Finding::severity);
  }
  return std::move(report);
}

}  // namespace jobwarden
