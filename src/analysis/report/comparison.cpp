#include "analysis/report/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/report/layout.hpp"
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
    return Difference{.name = name, .unit = unit, .values = {value}};
  };
  const GuardHistory& guard = report.guard;
  const Progress& progress = report.job.fate.progress;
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
      figure("restarting", "s", in_seconds(guard.total_restarting)),
      figure("steps", "", progress.steps.highest),
      figure("steps_per_s", "1/s", progress.steps.per_second),
      figure("joules_per_step", "J", joules_for_each(progress.steps, report.energy.measured_j())),
      figure("tokens", "", progress.tokens.highest),
      figure("tokens_per_s", "1/s", progress.tokens.per_second),
      figure("joules_per_token", "J", joules_for_each(progress.tokens, report.energy.measured_j())),
      figure("last_loss", "1", progress.loss)};
}

/// `first` is the metric of the first job that has it.
void add_metric(const MetricSummary& first, std::span<const JobReport> reports,
                std::vector<Difference>& figures) {
  std::vector<std::string> obstacles(reports.size());
  for (std::size_t job = 0; job < reports.size(); ++job) {
    const MetricSummary* own = reports[job].metric(first.name);
    if (own == nullptr) continue;
    if (own->scope != first.scope)
      obstacles[job] =
          fmt::format("per {}, per {}", scope_name(first.scope), scope_name(own->scope));
    if (!unit_factor(first.unit, own->unit))
      obstacles[job] = capital_of(job) +
                       (own->unit.empty() ? " has no unit" : fmt::format(" in '{}'", own->unit));
  }
  for (const auto& [statistic, field] :
       {std::pair("median_avg", &Statistics::median_avg), std::pair("mean", &Statistics::mean),
        std::pair("min_p10", &Statistics::min_p10), std::pair("max_p90", &Statistics::max_p90)}) {
    Difference& figure =
        figures.emplace_back(Difference{first.name, statistic, first.json_unit, {}, obstacles});
    for (const JobReport& report : reports) {
      const MetricSummary* own = report.metric(first.name);
      figure.values.push_back(own == nullptr
                                  ? Figure()
                                  : own->statistics.*field /
                                        unit_factor(first.json_unit, own->unit).value_or(1));
    }
  }
}

std::vector<Difference> totals_of(std::span<const JobReport> reports) {
  std::vector<Difference> totals = figures_of_job(reports.front());
  for (const JobReport& report : reports.subspan(1)) {
    const auto own = figures_of_job(report);
    for (std::size_t at = 0; at < own.size(); ++at)
      totals[at].values.push_back(own[at].values.front());
  }
  std::erase_if(totals, [](const Difference& figure) {
    return std::ranges::none_of(figure.values, &Figure::has_value);
  });
  for (Difference& figure : totals) figure.obstacles.resize(reports.size());
  return totals;
}

}  // namespace

std::optional<double> Difference::change_percent(std::size_t job) const {
  const Figure first = values.front();
  const Figure own = values[job];
  if (!first || !own || !obstacles[job].empty()) return std::nullopt;
  if (*first == *own) return 0;
  const double percent = 100 * (*own - *first) / std::abs(*first);
  return std::isfinite(percent) ? Figure(percent) : std::nullopt;
}

std::string Difference::obstacle() const {
  const auto found = std::ranges::find_if_not(obstacles, &std::string::empty);
  return found == obstacles.end() ? "" : *found;
}

Comparison compare(std::span<const JobReport> reports) {
  Comparison comparison{.figures = totals_of(reports)};
  std::set<std::string> metrics;
  for (std::size_t job = 0; job < reports.size(); ++job) {
    const JobReport& report = reports[job];
    comparison.jobs.push_back(report.job);
    comparison.rules_checked.push_back(report.rules_checked);
    for (const MetricSummary& metric : report.metrics) {
      if (metrics.insert(metric.name).second) add_metric(metric, reports, comparison.figures);
    }
    for (const Finding& finding : report.findings) {
      auto& all = comparison.findings;
      const auto known =
          std::ranges::find(all, finding.rule, [](const auto& one) { return one.first; });
      (known == all.end() ? all.emplace_back(finding.rule, std::vector<bool>(reports.size()))
                          : *known)
          .second[job] = true;
    }
  }
  return comparison;
}

std::string letter_of(std::size_t job) {
  constexpr std::size_t kLetters = 26;
  std::string name;
  for (++job; job > 0; job = (job - 1) / kLetters)
    name.insert(0, 1, static_cast<char>('a' + (job - 1) % kLetters));
  return name;
}

std::string capital_of(std::size_t job) {
  std::string name = letter_of(job);
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  return name;
}

std::string change_key(std::size_t job) {
  return job == 1 ? "change_percent" : "change_percent_" + letter_of(job);
}

std::string comparison_csv(const Comparison& comparison) {
  const std::size_t jobs = comparison.jobs.size();
  std::string text = "name,statistic,unit";
  for (std::size_t job = 0; job < jobs; ++job) text += "," + letter_of(job);
  for (std::size_t job = 1; job < jobs; ++job) text += "," + change_key(job);
  text += ",not_comparable\n";
  for (const Difference& figure : comparison.figures) {
    text += fmt::format("{},{},{}", csv_text(figure.name), figure.statistic, csv_text(figure.unit));
    for (const Figure& value : figure.values) text += "," + csv_number(value);
    for (std::size_t job = 1; job < jobs; ++job)
      text += "," + csv_number(figure.change_percent(job));
    text += fmt::format(",{}\n", csv_text(figure.obstacle()));
  }
  for (const auto& [rule, have_it] : comparison.findings) {
    text += csv_text(rule) + ",finding,";
    for (const bool has_it : have_it) text += has_it ? ",1" : ",0";
    text += std::string(jobs, ',') + "\n";
  }
  return text;
}

}  // namespace jobwarden
