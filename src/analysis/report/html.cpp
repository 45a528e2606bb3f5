#include "analysis/report/html.hpp"

#include <algorithm>
#include <span>

#include "analysis/report/chart_data.hpp"
#include "analysis/report/event_tables.hpp"
#include "analysis/report/markup.hpp"
#include "analysis/report/phrases.hpp"
#include "analysis/report/request_table.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"
#include "model/job/sizing.hpp"

namespace jobwarden {
namespace {

std::string page_header(const Job& job, const TimeZone& zone) {
  const std::string labels = labels_in_words(job);
  const std::string name = labels.empty() ? "" : fmt::format("<b>{}</b> · ", html_text(labels));
  return fmt::format("<header><h1>Job {} <span>{}</span></h1><p>{}Started {}</p></header>\n",
                     html_text(job.id), outcome_in_words(job), name,
                     html_text(origin_in_words(job, zone)));
}

std::string partial_note(const JobReport& report, const TimeZone& zone) {
  if (!report.figures_from) return "";
  return fmt::format(
      "<p class=\"note\">The findings, charts and figures are of the time since {}.</p>\n",
      html_text(clock_time(*report.figures_from, zone)));
}

std::string fate_card(const JobReport& report) {
  std::string lines;
  for (const auto& [label, words] : fate_in_words(report))
    lines += fmt::format("<p><b>{}:</b> {}</p>", label, html_text(words));
  if (lines.empty()) return "";
  return fmt::format("<div class=\"finding {}\">{}</div>\n", report.job.fate.cause ? "warning" : "",
                     lines);
}

/// The job's own output has clock times, and the finding's message only the time since the start.
std::string when_line(const Finding& finding, const Job& job, const TimeZone& zone) {
  for (const char* name : {"began_s", "after_s"}) {
    const auto found = finding.evidence.find(name);
    if (found == finding.evidence.end() || !has_clock_times(job)) continue;
    const double seconds = std::clamp(found->second, 0.0, kLongestSeconds);
    return fmt::format("<p><b>When:</b> at about {}</p>",
                       html_text(clock_time(job.span.start + from_seconds(seconds), zone)));
  }
  return "";
}

std::string finding_cards(const JobReport& report, const TimeZone& zone) {
  if (report.findings.empty()) {
    return fmt::format("<p class=\"finding {}\">{}.</p>\n", has_clean_bill(report) ? "fine" : "",
                       verdict_in_words(report));
  }
  std::string cards;
  for (const Finding& finding : report.findings) {
    cards += fmt::format(
        "<div class=\"finding {0}\"><p class=\"tag\"><span class=\"badge\">{0}</span> "
        "<code>{1}</code></p><p>{2}</p>{3}<p><b>To do:</b> {4}</p></div>\n",
        severity_name(finding.severity), html_text(finding.rule), html_text(finding.message),
        when_line(finding, report.job, zone), html_text(finding.action));
  }
  return cards;
}

std::string tiles(const JobReport& report) {
  std::string all;
  const auto tile = [&](std::string_view label, const std::string& value, const std::string& note) {
    all += html_tile(label, value, note);
  };
  if (const auto hours = report.node_hours())
    tile("Node-hours", format_figure(*hours), "on " + counted(report.job.nodes.size(), "node"));
  if (const auto cpu = report.efficiency.cpu_percent)
    tile("CPUs busy", fmt::format("{:.0f} %", *cpu), "of the time");
  if (const auto gpu = report.efficiency.gpu_percent) {
    tile("GPUs busy", fmt::format("{:.0f} %", *gpu),
         "of the time, on " + counted(report.allocation.gpus.value_or(1), "GPU"));
  }
  const Energy& energy = report.energy;
  const Progress& progress = report.job.fate.progress;
  for (const auto& [count, label] :
       {std::pair(progress.steps, "Steps"), std::pair(progress.tokens, "Tokens")}) {
    if (!count.highest) continue;
    std::vector<std::string> notes;
    if (count.per_second) notes.push_back(format_figure(count.per_second) + " a second");
    if (const auto joules = joules_for_each(count, energy.measured_j()))
      notes.push_back(format_figure(joules) + " J each");
    tile(
        label,
        *count.highest < 1e7 ? fmt::format("{:.0f}", *count.highest) : format_figure(count.highest),
        join(notes, ", "));
  }
  if (const auto joules = energy.headline_j())
    tile("Energy", kilowatt_hours(*joules), energy_parts_in_words(energy));
  const Duration by_owner = time_paused_by_user(report.guard, report.job.span);
  if (report.guard.active && (report.guard.total_pause_events > 0 || by_owner == Duration::zero()))
    tile("Paused", format_duration(report.guard.total_lost()), pauses_in_words(report.guard));
  if (by_owner > Duration::zero()) tile("Paused by its owner", format_duration(by_owner), "");
  return "<div class=\"tiles\">" + all + "</div>\n";
}

std::string figures_table(const JobReport& report, const Catalogue& catalogue) {
  const auto metrics = metrics_for_people(report);
  std::string rows;
  for (const auto* listed : std::span(metrics).first(std::min(metrics.size(), kMostListed))) {
    const MetricSummary& metric = *listed;
    const ScaledUnit unit = unit_for_people(metric);
    const Statistics& figures = metric.statistics;
    const auto figure = [&](double value) { return format_figure(value / unit.divisor); };
    rows += fmt::format(R"(<tr><th scope="row">{}<td class="text">{})"
                        "<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n",
                        html_metric(metric.name, catalogue), html_text(unit.name, kWidestCell),
                        figure(figures.median_avg),
                        figures.median_stddev ? figure(*figures.median_stddev) : "–",
                        figure(figures.min_p10), figure(figures.max_p90),
                        metric.highest ? figure(*metric.highest) : "–", figure(figures.mean),
                        series_in_words(metric), coverage_in_words(metric.coverage));
  }
  if (rows.empty()) return "";
  if (metrics.size() > kMostListed)
    rows += fmt::format("<tr><th>and {} more, in the JSON\n", metrics.size() - kMostListed);
  return html_table("All figures",
                    R"(<th>Metric<th class="text">Unit)"
                    "<th>Median<th>±<th>Low<th>High<th>Max<th>Mean<th>Series<th>Seen",
                    rows) +
         "<p class=\"note\">Figures are per series, not totals. Median is the average of the "
         "series' medians, and ± their deviation. Low is the 10th percentile of their minima, High "
         "the 90th of their maxima, and Max the highest single value. Seen is the share of the "
         "time that has a value.</p>";
}

std::string request_section(const JobReport& report) {
  const auto table = request_against_use(report);
  if (table.empty()) return "";
  std::string rows;
  for (const TableRow& row : std::span(table).subspan(1))
    rows += fmt::format("<tr><th scope=\"row\">{}\n", join(row, "<td>"));
  std::string advice;
  if (const auto lines = directives_for(report); !lines.empty())
    advice = fmt::format("<div class=\"card\"><p>{}</p><pre>{}</pre></div>",
                         directives_in_words(report.job), join(lines, "\n"));
  return fmt::format("<div class=\"pair\">{}{}</div>",
                     html_table("Request against use", "<th>" + join(table.front(), "<th>"), rows),
                     advice);
}

std::string remarks(const JobReport& report, const TimeZone& zone) {
  std::vector<std::string> absences;
  for (const auto& [reason, metrics] : unavailable_by_reason(report))
    absences.push_back(fmt::format("{}: {}", join(metrics, ", "), reason));
  return html_section("Power caps, faults and moves", caps_and_faults(report, zone)) +
         html_section("Warnings", html_list(report.warnings)) +
         html_section("Not measured", html_list(absences));
}

}  // namespace

std::string job_page_body(const JobReport& report, const Catalogue& catalogue,
                          const TimeZone& zone) {
  const std::string summary = page_header(report.job, zone) + partial_note(report, zone) +
                              fate_card(report) + finding_cards(report, zone) + tiles(report) +
                              html_section("Pauses", pause_table(report, zone)) +
                              html_section("Request against use", request_section(report));
  const std::string details =
      html_section("All figures", figures_table(report, catalogue)) + remarks(report, zone);
  return fmt::format(R"(<div id="summary">{}</div>
<div id="charts"><p class="note">{}</p></div>
<div id="details">{}</div>
<script id="data" type="application/json">{}</script>
)",
                     summary,
                     html_has_charts() ? "The charts need a browser with JavaScript."
                                       : "No charts: this jobwarden was built without uPlot.",
                     details, chart_data(report, catalogue, zone));
}

std::string offline_page(std::string_view title, std::string_view markup, std::string_view script) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style></head>
<body><main>{}</main>
{}</body></html>
)",
                     html_text(title), page_style(), markup,
                     script.empty() ? "" : fmt::format("<script>{}</script>", script));
}

std::string to_html(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone) {
  return offline_page(
      "Job " + report.job.id,
      fmt::format(
          "{}<footer>Made by jobwarden.{}</footer>", job_page_body(report, catalogue, zone),
          html_has_charts() ? " Charts by uPlot, whose MIT licence is in this file's source." : ""),
      page_script());
}

}  // namespace jobwarden
