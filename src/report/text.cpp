#include "report/text.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "core/text.hpp"
#include "core/units.hpp"
#include "report/layout.hpp"

namespace jobwarden {
namespace {

std::string_view outcome_phrase(JobState state) {
  switch (state) {
    case JobState::running:
      return "has been running for";
    case JobState::completed:
      return "completed in";
    case JobState::failed:
      return "failed after";
    case JobState::cancelled:
      return "was cancelled after";
    case JobState::timeout:
      return "ran out of time after";
    case JobState::thermal_abort:
      return "was stopped for heat after";
    case JobState::telemetry_lost:
      return "was stopped for lack of a temperature after";
    case JobState::interrupted:
      return "was interrupted after";
    case JobState::unknown:
      break;
  }
  return "has samples over";
}

std::string heading(const Job& job) {
  std::string text = fmt::format("Job {} {} {}", printable(job.id), outcome_phrase(job.state),
                                 format_duration(job.span.length()));
  if (job.exit_code.value_or(0) != 0) text += fmt::format(" (exit {})", job.exit_code.value_or(0));
  std::string origin = format_local(job.span.start, "%Y-%m-%d %H:%M:%S %Z");
  if (job.user) origin += " by " + *job.user;
  if (job.project) origin += fmt::format(" ({})", *job.project);
  origin +=
      " on " + (job.nodes.size() > 4 ? counted(job.nodes.size(), "node") : name_some(job.nodes));
  if (job.cluster != "local") origin += " of " + job.cluster;
  return text + "\n" + format_paragraph("Started", origin);
}

TableRow metric_row(const MetricSummary& metric) {
  const Statistics& figures = metric.statistics;
  const ScaledUnit unit =
      readable_unit(metric.unit, std::max({std::abs(figures.median_avg), std::abs(figures.mean),
                                           std::abs(figures.max_p90) / 10}));
  const auto figure = [&](double value) { return format_figure(value / unit.divisor); };
  // Rounded down, so that 100 % means no gap worth a thought.
  const double covered = std::floor(100 * metric.coverage + 0.1);
  return {metric.name,
          unit.name == "1" ? "" : unit.name,
          figure(figures.median_avg),
          figures.median_stddev ? figure(*figures.median_stddev) : "-",
          figure(figures.min_p10),
          figure(figures.max_p90),
          fmt::format("{} {}", metric.series, scope_name(metric.scope)),
          fmt::format("{:.0f}%", covered)};
}

std::string metric_table(const std::vector<MetricSummary>& metrics) {
  if (metrics.empty()) return "";
  std::vector<TableRow> rows{{"Metric", "Unit", "Median", "±", "Low", "High", "Series", "Seen"}};
  for (const auto& metric : metrics) {
    constexpr std::size_t kWidestName = 22;
    TableRow row = metric_row(metric);
    if (metric.name.size() > kWidestName) rows.push_back({std::exchange(row.front(), "")});
    rows.push_back(std::move(row));
  }
  return format_table(rows, "llrrrrrr") + "\n";
}

std::string watt_hours(double joules) {
  const ScaledUnit unit = readable_unit("Wh", joules / 3600);
  return fmt::format("{} {}", format_figure(joules / 3600 / unit.divisor), unit.name);
}

std::string energy_paragraph(const Energy& energy) {
  std::vector<std::string> measured;
  if (energy.cpu_j) measured.push_back("CPU " + watt_hours(*energy.cpu_j));
  if (energy.gpu_j) measured.push_back("GPU " + watt_hours(*energy.gpu_j));
  if (measured.empty()) return "";
  const auto total = energy.total_j();
  if (!total) return format_paragraph("Energy", measured.front() + " measured; CPU unknown");
  return format_paragraph("Energy",
                          fmt::format("{}: {} measured, base {} assumed", watt_hours(*total),
                                      join(measured, " and "), watt_hours(energy.base_j)));
}

std::string guard_paragraph(const GuardHistory& guard, Time job_start) {
  constexpr std::size_t kMostEvents = 6;
  if (!guard.active) return "";
  std::string summary =
      guard.total_pause_events == 0
          ? "no pause"
          : fmt::format("{}, {} cooling", counted(guard.total_pause_events, "pause"),
                        format_duration(guard.total_paused));
  if (guard.simulated) summary += " (SIMULATED temperatures)";
  std::string text = format_paragraph("Guard", summary);
  const std::size_t skipped = guard.events.size() - std::min(guard.events.size(), kMostEvents);
  if (skipped > 0) text += format_paragraph("", counted(skipped, "earlier event") + " in the JSON");
  for (const auto& event : std::span(guard.events).subspan(skipped)) {
    text += format_paragraph(
        "", fmt::format("{}{} after {}", event_name(event.kind),
                        event.temp_c ? fmt::format(" at {:g} °C", *event.temp_c) : "",
                        format_duration(event.time - job_start)));
  }
  return text;
}

std::string unavailable_paragraph(const std::map<std::string, std::string>& unavailable) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [metric, reason] : unavailable) by_reason[reason].push_back(metric);
  // The short names are the familiar ones: flops, ipc.
  for (auto& [reason, metrics] : by_reason)
    std::ranges::stable_sort(metrics, {}, &std::string::size);
  std::string text;
  for (const auto& [reason, metrics] : by_reason) {
    text += format_paragraph(text.empty() ? "Not measured" : "",
                             fmt::format("{}: {}", name_some(metrics), reason));
  }
  return text;
}

}  // namespace

std::string to_text(const JobReport& report) {
  std::string text = heading(report.job) + guard_paragraph(report.guard, report.job.span.start) +
                     energy_paragraph(report.energy) + "\n" + metric_table(report.metrics) +
                     unavailable_paragraph(report.unavailable);
  for (const auto& warning : report.warnings) text += format_paragraph("Warning", warning);
  return text;
}

}  // namespace jobwarden
