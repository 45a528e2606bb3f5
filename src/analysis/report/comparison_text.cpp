#include <algorithm>
#include <cmath>

#include "analysis/report/comparison.hpp"
#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// A factor beyond ten, where "-100 %" would pass for "nothing left".
std::string change_in_words(double percent) {
  const double factor = 1 + percent / 100;
  if (std::abs(percent) < 0.5) return "same";
  if (factor >= 10) return "× " + format_figure(factor);
  if (factor > 0 && factor <= 0.1) return "÷ " + format_figure(1 / factor);
  return fmt::format("{:+.0f} %", percent);
}

std::string difference_table(const Comparison& comparison, std::size_t first, std::size_t end) {
  std::vector<TableRow> rows{{"", "Unit"}};
  for (std::size_t job = first; job < end; ++job) rows.front().push_back(capital_of(job));
  if (comparison.jobs.size() == 2) rows.front().emplace_back("Change");
  const std::string alignment = "ll" + std::string(rows.front().size() - 2, 'r');
  bool in_metrics = false;
  bool has_stars = false;
  for (const Difference& figure : comparison.figures) {
    if (!figure.statistic.empty() && figure.statistic != "median_avg") continue;
    if (!figure.statistic.empty() && !std::exchange(in_metrics, true))
      rows.insert(rows.end(), {{""}, {"Medians, per node, socket, CPU or GPU:"}});
    rows.push_back(difference_row(figure, first, end));
    has_stars = has_stars || std::ranges::any_of(rows.back(), [](const std::string& text) {
                  return text.ends_with('*');
                });
  }
  if (has_stars) rows.push_back({"* Not comparable: it has another unit or scope."});
  return format_table(rows, alignment);
}

std::string who_has(const std::vector<bool>& have_it) {
  std::vector<std::string> jobs;
  for (std::size_t job = 0; job < have_it.size(); ++job) {
    if (have_it[job]) jobs.push_back(capital_of(job));
  }
  if (jobs.size() == have_it.size()) return jobs.size() == 2 ? "Both have" : "All have";
  return jobs.size() == 1 ? fmt::format("Only {} has", jobs.front()) : join(jobs, ",") + " have ";
}

std::string finding_paragraphs(const Comparison& comparison) {
  std::map<std::pair<std::ptrdiff_t, std::string>, std::vector<std::string>> rules;
  for (const auto& [rule, have_it] : comparison.findings)
    rules[{std::count(have_it.begin(), have_it.end(), true), who_has(have_it)}].push_back(rule);
  std::string text;
  for (const auto& [who, theirs] : rules) text += format_paragraph(who.second, join(theirs, ", "));
  // Or a finding that could not be looked for would pass for one that was fixed.
  const auto& checked = comparison.rules_checked;
  if (text.empty() || std::ranges::count(checked, checked.front()) == std::ssize(checked))
    return text;
  std::string checks = fmt::format("A had the data for {} of the rules", checked.front());
  for (std::size_t job = 1; job < checked.size(); ++job)
    checks += fmt::format(", {}{} for {}", job + 1 == checked.size() ? "and " : "", capital_of(job),
                          checked[job]);
  return text + format_paragraph("Checks", checks);
}

}  // namespace

TableRow difference_row(const Difference& figure, std::size_t first, std::size_t end) {
  double largest = 0;
  for (const auto& value : figure.values) largest = std::max(largest, std::abs(value.value_or(0)));
  const bool is_total = figure.statistic.empty();
  const ScaledUnit unit = figure.unit == "kWh" || !figure.obstacle().empty()
                              ? ScaledUnit{figure.unit}
                              : readable_unit(figure.unit, largest);
  const bool is_time = is_total && figure.unit == "s";
  const auto cell = [&](std::optional<double> value) -> std::string {
    if (!value) return "-";
    if (is_time) return format_duration(from_seconds(*value));
    return is_total && figure.unit.empty() && *value < 1e9 ? fmt::format("{:.0f}", *value)
                                                           : format_figure(*value / unit.divisor);
  };
  const bool is_pair = figure.values.size() == 2;
  TableRow row{clip(figure.name, 22), is_time || unit.name == "1" ? "" : clip(unit.name, 9)};
  for (std::size_t job = first; job < end; ++job)
    row.push_back(cell(figure.values[job]) + (is_pair || figure.obstacles[job].empty() ? "" : "*"));
  if (!is_pair) return row;
  const auto percent = figure.change_percent(1);
  row.push_back(percent ? change_in_words(*percent) : clip(figure.obstacle(), 20));
  return row;
}

std::string comparison_text(const Comparison& comparison, const TimeZone& zone) {
  constexpr std::size_t kJobsInATable = 4;
  const std::size_t jobs = comparison.jobs.size();
  std::string text;
  for (std::size_t at = 0; at < jobs; ++at) {
    const Job& job = comparison.jobs[at];
    const std::string labels = labels_in_words(job);
    text += format_paragraph(
        capital_of(at),
        fmt::format("Job {}{} {}; started {}", job.id, labels.empty() ? "" : " (" + labels + ")",
                    outcome_in_words(job), origin_in_words(job, zone)),
        3);
  }
  for (std::size_t first = 0; first < jobs; first += kJobsInATable)
    text += "\n" + difference_table(comparison, first, std::min(jobs, first + kJobsInATable));
  const std::string findings = finding_paragraphs(comparison);
  return findings.empty() ? text : text + "\n" + findings;
}

}  // namespace jobwarden
