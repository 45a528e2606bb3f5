#include "analysis/report/html.hpp"

#include <algorithm>
#include <span>

#include "analysis/report/chart_data.hpp"
#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kPageStyle =
#include "analysis/report/page/style.css.inc"
    ;
// clang-format off: each script needs those before it.
constexpr std::string_view kPageScript =
#include "analysis/report/page/plot.js.inc"
#include "analysis/report/page/timeline.js.inc"
#include "analysis/report/page/heat_map.js.inc"
#include "analysis/report/page/roofline.js.inc"
#include "analysis/report/page/main.js.inc"
    ;
// clang-format on
constexpr std::string_view kUplotStyle =
#include "uplot/uPlot.min.css.inc"
    ;
constexpr std::string_view kUplotScript =
#include "uplot/uPlot.iife.min.js.inc"
    ;
constexpr std::string_view kUplotLicence =
#include "uplot/LICENSE.inc"
    ;

// These keep the page small enough to mail; the JSON has the rest.
constexpr std::size_t kMostListed = 200;
constexpr std::size_t kWidestText = 1000;
constexpr std::size_t kWidestCell = 80;

std::string escaped(std::string_view text, std::size_t width = kWidestText) {
  std::string safe;
  for (const char c : clip(text, width)) {
    const bool markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += markup ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, body);
}

std::string bullet_list(const std::vector<std::string>& items) {
  std::string list;
  for (const auto& item : std::span(items).first(std::min(items.size(), kMostListed)))
    list += fmt::format("<li>{}</li>\n", escaped(item));
  if (items.size() > kMostListed)
    list += fmt::format("<li>and {} more, in the JSON</li>\n", items.size() - kMostListed);
  return list.empty() ? "" : "<ul>" + list + "</ul>";
}

std::string page_header(const Job& job, const TimeZone& zone) {
  const std::string labels = labels_in_words(job);
  const std::string name = labels.empty() ? "" : fmt::format("<b>{}</b> · ", escaped(labels));
  return fmt::format("<header><h1>Job {} <span>{}</span></h1><p>{}Started {}</p></header>\n",
                     escaped(job.id), outcome_in_words(job), name,
                     escaped(origin_in_words(job, zone)));
}

std::string fate_card(const JobReport& report) {
  std::string lines;
  for (const auto& [label, words] : fate_in_words(report))
    lines += fmt::format("<p><b>{}:</b> {}</p>", label, escaped(words));
  if (lines.empty()) return "";
  return fmt::format("<div class=\"finding {}\">{}</div>\n", report.job.fate.cause ? "warning" : "",
                     lines);
}

std::string finding_cards(const JobReport& report) {
  if (report.findings.empty()) {
    return fmt::format("<p class=\"finding {}\">{}.</p>\n", has_clean_bill(report) ? "fine" : "",
                       verdict_in_words(report));
  }
  std::string cards;
  for (const Finding& finding : report.findings) {
    cards += fmt::format(
        "<div class=\"finding {0}\"><p><span class=\"tag\">{0} · {1}</span> {2}</p>"
        "<p><b>To do:</b> {3}</p></div>\n",
        severity_name(finding.severity), escaped(finding.rule), escaped(finding.message),
        escaped(finding.action));
  }
  return cards;
}

std::string tiles(const JobReport& report) {
  std::string all;
  const auto tile = [&](std::string_view label, const std::string& value, const std::string& note) {
    all += fmt::format("<div><small>{}</small><b>{}</b><small>{}</small></div>\n", label,
                       escaped(value), escaped(note));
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

std::string figures_table(const JobReport& report) {
  const auto metrics = metrics_for_people(report);
  std::string rows;
  for (const auto* listed : std::span(metrics).first(std::min(metrics.size(), kMostListed))) {
    const MetricSummary& metric = *listed;
    const ScaledUnit unit = unit_for_people(metric);
    const Statistics& figures = metric.statistics;
    const auto figure = [&](double value) { return format_figure(value / unit.divisor); };
    rows += fmt::format("<tr><th>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}<td>{}\n",
                        escaped(metric.name, kWidestCell), escaped(unit.name, kWidestCell),
                        figure(figures.median_avg),
                        figures.median_stddev ? figure(*figures.median_stddev) : "–",
                        figure(figures.min_p10), figure(figures.max_p90), figure(figures.mean),
                        series_in_words(metric), coverage_in_words(metric.coverage));
  }
  if (rows.empty()) return "";
  if (metrics.size() > kMostListed)
    rows += fmt::format("<tr><th>and {} more, in the JSON\n", metrics.size() - kMostListed);
  return "<div class=\"scroll\"><table><thead><tr><th>Metric<th>Unit<th>Median<th>±<th>Low<th>High"
         "<th>Mean<th>Series<th>Seen<tbody>\n" +
         rows +
         "</table></div><p class=\"note\">Figures are per series, not totals. Median is the "
         "average of the series' medians, and ± their deviation. Low is the 10th percentile of "
         "their minima, High the 90th of their maxima. Seen is the share of the time that has a "
         "value.</p>";
}

std::string remarks(const JobReport& report) {
  std::vector<std::string> events;
  events.reserve(report.guard.cappings.size() + report.guard.events.size());
  for (const auto& capping : report.guard.cappings)
    events.push_back(capping_in_words(capping, report.job));
  for (const auto& event : report.guard.events) events.push_back(event_in_words(event, report.job));
  std::vector<std::string> absences;
  for (const auto& [reason, metrics] : unavailable_by_reason(report))
    absences.push_back(fmt::format("{}: {}", join(metrics, ", "), reason));
  return section("Pauses, caps and faults", bullet_list(events)) +
         section("Warnings", bullet_list(report.warnings)) +
         section("Not measured", bullet_list(absences));
}

std::string scripts(const JobReport& report, const Catalogue& catalogue) {
  if (!html_has_charts()) return "";
  return fmt::format(
      "<script id=\"data\" type=\"application/json\">{}</script>\n"
      "<script>/* uPlot\n{}*/\n{}</script>\n<script>\"use strict\";\n{}</script>\n",
      chart_data(report, catalogue), kUplotLicence, kUplotScript, kPageScript);
}

}  // namespace

bool html_has_charts() { return !kUplotScript.empty(); }

std::string to_html(const JobReport& report, const Catalogue& catalogue, const TimeZone& zone) {
  return fmt::format(
      R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>Job {}</title>
<style>{}
{}</style></head>
<body><main>{}{}{}<div id="charts"><p class="note">{}</p></div>
{}{}<footer>Made by jobwarden.{}</footer></main>
{}</body></html>
)",
      escaped(report.job.id), kUplotStyle, kPageStyle, page_header(report.job, zone),
      fate_card(report) + finding_cards(report), tiles(report),
      html_has_charts() ? "The charts need JavaScript: open this file in a browser."
                        : "No charts: this jobwarden was built without uPlot.",
      section("All figures", figures_table(report)), remarks(report),
      html_has_charts() ? " Charts by uPlot, whose MIT licence is in this file's source." : "",
      scripts(report, catalogue));
}

}  // namespace jobwarden
