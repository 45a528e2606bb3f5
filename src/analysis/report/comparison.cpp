#include "analysis/report/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using Figure = std::optional<double>;

Figure times(Figure value, double factor) { return value ? Figure(*value * factor) : std::nullopt; }

Figure in_seconds(std::optional<Duration> time) {
  return time ? Figure(to_seconds(*time)) : std::nullopt;
}

std::vector<Difference> figures_of_job(const JobReport& report) {
  const auto figure = [](const char* name, const char* unit, Figure value) {
    return Difference{.name = name, .unit = unit, .a = value};
  };
  const GuardHistory& guard = report.guard;
  return {
      figure("duration", "s", report.job.seconds()),
      figure("nodes", "", static_cast<double>(report.job.nodes.size())),
      figure("node_hours", "h", report.node_hours()),
      figure("gpu_hours", "h", report.gpu_hours()),
      figure("measured_energy", "kWh", times(report.energy.measured_j(), 1 / kJoulesPerKwh)),
      figure("energy", "kWh", times(report.energy.total_j(), 1 / kJoulesPerKwh)),
      figure("gpu_energy", "kWh", times(report.energy.gpu_j, 1 / kJoulesPerKwh)),
      figure("cpu_percent", "%", report.efficiency.cpu_percent),
      figure("gpu_percent", "%", report.efficiency.gpu_percent),
      figure("paused", "s", guard.active ? Figure(to_seconds(guard.total_paused)) : std::nullopt),
      figure("saving", "s", in_seconds(guard.total_saving)),
      figure("restarting", "s", in_seconds(guard.total_restarting))};
}

void add_metric(const MetricSummary& either, const MetricSummary* a, const MetricSummary* b,
                std::vector<Difference>& figures) {
  std::string obstacle;
  if (a != nullptr && b != nullptr && a->scope != b->scope)
    obstacle = fmt::format("per {}, per {}", scope_name(a->scope), scope_name(b->scope));
  if (a != nullptr && b != nullptr && !unit_factor(a->unit, b->unit))
    obstacle = b->unit.empty() ? "B has no unit" : fmt::format("B in '{}'", b->unit);
  const auto figure = [&](const MetricSummary* metric, double Statistics::* field) -> Figure {
    if (metric == nullptr) return std::nullopt;
    return metric->statistics.*field / unit_factor(either.json_unit, metric->unit).value_or(1);
  };
  for (const auto& [statistic, field] :
       {std::pair("median_avg", &Statistics::median_avg), std::pair("mean", &Statistics::mean),
        std::pair("min_p10", &Statistics::min_p10), std::pair("max_p90", &Statistics::max_p90)}) {
    figures.push_back(
        {either.name, statistic, either.json_unit, figure(a, field), figure(b, field), obstacle});
  }
}

bool has_finding(const JobReport& report, const std::string& rule) {
  return std::ranges::count(report.findings, rule, &Finding::rule) > 0;
}

/// A factor beyond ten, where "-100 %" would pass for "nothing left".
std::string change_in_words(double percent) {
  const double factor = 1 + percent / 100;
  if (std::abs(percent) < 0.5) return "same";
  if (factor >= 10) return "× " + format_figure(factor);
  if (factor > 0 && factor <= 0.1) return "÷ " + format_figure(1 / factor);
  return fmt::format("{:+.0f} %", percent);
}

TableRow difference_row(const Difference& figure) {
  const double larger = std::max(std::abs(figure.a.value_or(0)), std::abs(figure.b.value_or(0)));
  const ScaledUnit unit = figure.unit == "kWh" || !figure.obstacle.empty()
                              ? ScaledUnit{figure.unit}
                              : readable_unit(figure.unit, larger);
  const bool is_time = figure.statistic.empty() && figure.unit == "s";
  const auto cell = [&](Figure value) {
    if (value && is_time) return format_duration(from_seconds(*value));
    if (value && figure.statistic.empty() && figure.unit.empty()) return csv_number(value);
    return format_figure(times(value, 1 / unit.divisor));
  };
  std::string change = clip(figure.obstacle, 20);
  if (const auto percent = figure.change_percent()) change = change_in_words(*percent);
  return {clip(figure.name, 22), is_time || unit.name == "1" ? "" : clip(unit.name, 9),
          cell(figure.a), cell(figure.b), change};
}

}  // namespace

std::optional<double> Difference::change_percent() const {
  if (!a || !b || !obstacle.empty()) return std::nullopt;
  if (*a == *b) return 0;
  const double percent = 100 * (*b - *a) / std::abs(*a);
  return std::isfinite(percent) ? Figure(percent) : std::nullopt;
}

Comparison compare(const JobReport& a, const JobReport& b) {
  Comparison comparison{a.job, b.job, figures_of_job(a)};
  const auto of_b = figures_of_job(b);
  for (std::size_t at = 0; at < of_b.size(); ++at) {
    Difference& figure = comparison.figures[at];
    figure.b = of_b[at].a;
  }
  std::erase_if(comparison.figures,
                [](const Difference& figure) { return !figure.a && !figure.b; });
  for (const auto& metric : a.metrics)
    add_metric(metric, &metric, b.metric(metric.name), comparison.figures);
  for (const auto& metric : b.metrics) {
    if (a.metric(metric.name) == nullptr) add_metric(metric, nullptr, &metric, comparison.figures);
  }
  comparison.rules_checked_a = a.rules_checked;
  comparison.rules_checked_b = b.rules_checked;
  for (const Finding& finding : a.findings) {
    (has_finding(b, finding.rule) ? comparison.findings_both : comparison.findings_only_a)
        .push_back(finding.rule);
  }
  for (const Finding& finding : b.findings) {
    if (!has_finding(a, finding.rule)) comparison.findings_only_b.push_back(finding.rule);
  }
  return comparison;
}

std::string comparison_text(const Comparison& comparison, const TimeZone& zone) {
  std::string text;
  for (const auto& [label, job] : {std::pair("A", &comparison.a), std::pair("B", &comparison.b)}) {
    text += format_paragraph(label,
                             fmt::format("Job {} {}; started {}", job->id, outcome_in_words(*job),
                                         origin_in_words(*job, zone)),
                             3);
  }
  std::vector<TableRow> rows{{"", "Unit", "A", "B", "Change"}};
  bool in_metrics = false;
  for (const Difference& figure : comparison.figures) {
    if (!figure.statistic.empty() && figure.statistic != "median_avg") continue;
    if (!figure.statistic.empty() && !std::exchange(in_metrics, true))
      rows.insert(rows.end(), {{""}, {"Medians, per node, socket, CPU or GPU:"}});
    rows.push_back(difference_row(figure));
  }
  text += "\n" + format_table(rows, "llrrr");
  std::string findings;
  for (const auto& [label, rules] : {std::pair("Only A has", &comparison.findings_only_a),
                                     std::pair("Only B has", &comparison.findings_only_b),
                                     std::pair("Both have", &comparison.findings_both)}) {
    if (!rules->empty()) findings += format_paragraph(label, join(*rules, ", "));
  }
  // Or a finding that could not be looked for would pass for one that was fixed.
  if (!findings.empty() && comparison.rules_checked_a != comparison.rules_checked_b) {
    findings += format_paragraph(
        "Checks", fmt::format("A had the data for {} of the rules, and B for {}",
                              comparison.rules_checked_a, comparison.rules_checked_b));
  }
  return findings.empty() ? text : text + "\n" + findings;
}

std::string comparison_csv(const Comparison& comparison) {
  std::string text = "name,statistic,unit,a,b,change_percent,not_comparable\n";
  for (const Difference& figure : comparison.figures) {
    text += fmt::format("{},{},{},{},{},{},{}\n", csv_text(figure.name), figure.statistic,
                        csv_text(figure.unit), csv_number(figure.a), csv_number(figure.b),
                        csv_number(figure.change_percent()), csv_text(figure.obstacle));
  }
  for (const auto& [flags, rules] : {std::pair("1,0", &comparison.findings_only_a),
                                     std::pair("0,1", &comparison.findings_only_b),
                                     std::pair("1,1", &comparison.findings_both)}) {
    for (const auto& rule : *rules)
      text += fmt::format("{},finding,,{},,\n", csv_text(rule), flags);
  }
  return text;
}

}  // namespace jobwarden
