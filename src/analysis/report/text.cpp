#include "analysis/report/text.hpp"

#include <algorithm>
#include <span>

#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "analysis/report/request_table.hpp"
#include "analysis/report/sparkline.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"
#include "model/job/sizing.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kBold = "1";
constexpr std::string_view kGreen = "32";

std::string_view colour_of(Severity severity) {
  if (severity == Severity::info) return "1;36";
  return severity == Severity::warning ? "1;33" : "1;31";
}

/// Colours the first `length` bytes of finished lines, since escapes would upset their layout.
struct Painter {
  bool enabled = false;

  std::string operator()(std::string_view colour, const std::string& lines,
                         std::size_t length = std::string::npos) const {
    if (!enabled) return lines;
    length = std::min(length, lines.size() - 1);
    return fmt::format("\x1b[{}m{}\x1b[0m{}", colour, lines.substr(0, length),
                       lines.substr(length));
  }
};

std::string verdict_lines(const JobReport& report, Painter paint) {
  const Job& job = report.job;
  std::string text = paint(
      kBold, format_paragraph("", fmt::format("Job {} {}", job.id, outcome_in_words(job)), 0));
  if (const auto held = held_as(job, report.guard))
    text += format_paragraph("Now", doing_name(*held));
  for (const auto& [label, words] : fate_in_words(report)) text += format_paragraph(label, words);
  const std::string verdict = format_paragraph("Verdict", verdict_in_words(report));
  text += has_clean_bill(report) ? paint(kGreen, verdict) : verdict;
  for (const Finding& finding : report.findings) {
    text += paint(colour_of(finding.severity),
                  format_paragraph(fmt::format("  {}", severity_name(finding.severity)),
                                   fmt::format("{} [{}]", finding.message, finding.rule)),
                  kLabelWidth);
    text += format_paragraph("    to do", finding.action);
  }
  return report.findings.empty() ? text : text + "\n";
}

std::string use_paragraph(const JobReport& report) {
  std::vector<std::string> parts;
  if (const auto gpu = report.efficiency.gpu_percent)
    parts.push_back(fmt::format("GPUs {:.0f} % of the time", *gpu));
  if (const auto cpu = report.efficiency.cpu_percent)
    parts.push_back(fmt::format("CPUs {:.0f} % of the time", *cpu));
  return parts.empty() ? "" : format_paragraph("Busy", join(parts, ", "));
}

std::string queue_paragraph(const Job& job) {
  std::vector<std::string> parts;
  if (job.request.partition) parts.push_back(*job.request.partition);
  if (const auto wait = job.queue_wait())
    parts.push_back("after a wait of " + format_duration(*wait));
  return parts.empty() ? "" : format_paragraph("Queue", join(parts, ", "));
}

std::string progress_paragraph(const JobReport& report) {
  const std::string text = progress_in_words(report);
  return text.empty() ? "" : format_paragraph("Progress", text);
}

TableRow metric_row(const MetricSummary& metric) {
  constexpr std::size_t kWidestUnit = 9;
  const Statistics& figures = metric.statistics;
  const ScaledUnit unit = unit_for_people(metric);
  const auto figure = [&](double value) { return format_figure(value / unit.divisor); };
  return {metric.name,
          clip(unit.name, kWidestUnit),
          metric.scope == Scope::memory_domain ? "domain" : std::string(scope_name(metric.scope)),
          figure(figures.median_avg),
          figures.median_stddev ? figure(*figures.median_stddev) : "-",
          figure(figures.min_p10),
          figure(figures.max_p90)};
}

std::size_t widest_line(std::string_view lines) {
  std::size_t widest = 0;
  for (const auto line : split(lines, '\n')) widest = std::max(widest, width_of(line));
  return widest;
}

/// An idle GPU or CPU is news, and so is a steady one. The size of the memory is not.
bool says_nothing(const MetricSummary& metric) {
  const Statistics& figures = metric.statistics;
  const bool is_constant =
      figures.min_p10 == figures.max_p90 &&
      std::abs(figures.mean - figures.max_p90) <= 1e-6 * std::abs(figures.mean);
  const bool shows_idleness = metric.name == "gpu_utilization" || metric.name == "job_cpu_cores" ||
                              metric.name == "cpu_usage_user";
  if (!is_constant || shows_idleness) return false;
  return figures.mean == 0 || !is_a_leading_metric(metric.name);
}

std::string metric_table(const JobReport& report, const std::vector<const MetricSummary*>& metrics,
                         Painter paint) {
  constexpr std::size_t kWidestName = 22;
  constexpr std::size_t kNarrowestSparkline = 6;
  constexpr std::size_t kWidestSparkline = 20;
  if (metrics.empty()) return "";
  std::vector<TableRow> rows{{"Metric", "Unit", "Per", "Median", "±", "Low", "High"}};
  for (const MetricSummary* metric : metrics) rows.push_back(metric_row(*metric));
  // A name that is too long for its column gets a line of its own.
  for (TableRow& row : rows)
    row.front() = width_of(printable(row.front())) > kWidestName ? "" : row.front();
  if (widest_line(format_table(rows, "lllrrrr")) > kLineWidth) {
    for (TableRow& row : std::span(rows).subspan(1)) row.front().clear();
  }
  const std::size_t used = std::min(kLineWidth, widest_line(format_table(rows, "lllrrrr")) + 2);
  const std::size_t width = std::min(kLineWidth - used, kWidestSparkline);
  const bool sparklines = width >= kNarrowestSparkline && !report.plots.timelines.empty();

  std::vector<TableRow> lines{rows.front()};
  if (sparklines) lines.front().emplace_back(width < 9 ? "Course" : "Over time");
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    const std::string& name = metrics[at]->name;
    if (rows[at + 1].front().empty()) lines.push_back({clip(name, kLineWidth)});
    lines.push_back(rows[at + 1]);
    const auto timeline = std::ranges::find(report.plots.timelines, name, &Timeline::metric);
    if (sparklines && timeline != report.plots.timelines.end())
      lines.back().push_back(sparkline(timeline->median, width));
  }
  const std::string table = format_table(lines, "lllrrrrl");
  return "\n" + paint(kBold, table, table.find('\n')) + "\n";
}

std::string gaps_paragraph(const std::vector<MetricSummary>& metrics) {
  std::map<std::string, std::vector<std::string>> by_coverage;
  for (const auto& metric : metrics) {
    if (metric.coverage < 0.95 && !is_a_progress_metric(metric.name))
      by_coverage[coverage_in_words(metric.coverage)].push_back(metric.name);
  }
  std::vector<std::string> parts;
  parts.reserve(by_coverage.size());
  for (const auto& [coverage, names] : by_coverage)
    parts.push_back(fmt::format("{} of the time: {}", coverage, name_some(names)));
  return parts.empty() ? "" : format_paragraph("Seen only", join(parts, "; "));
}

std::string energy_paragraph(const Energy& energy) {
  const std::string parts = energy_parts_in_words(energy);
  if (parts.empty()) return "";
  const bool is_a_sum = energy.cpu_j && (energy.gpu_j || energy.base_is_stated);
  return format_paragraph(
      "Energy", is_a_sum ? kilowatt_hours(energy.headline_j().value_or(0)) + ": " + parts : parts);
}

std::string guard_paragraph(const GuardHistory& guard, const Job& job) {
  constexpr std::size_t kMostEvents = 6;
  if (!guard.says_anything()) return "";
  std::string summary = guard.active ? pauses_in_words(guard) : "no temperature watched";
  if (const Duration time = time_paused_by_user(guard, job.span); time > Duration::zero())
    summary = (guard.active && guard.total_pause_events > 0 ? summary + "; " : "") +
              "paused by its owner for " + format_duration(time);
  std::string text = format_paragraph("Guard", summary);
  for (const PowerCapping& capping : guard.cappings)
    text += format_paragraph("", capping_in_words(capping, job));
  const std::size_t skipped = guard.events.size() - std::min(guard.events.size(), kMostEvents);
  if (skipped > 0) text += format_paragraph("", counted(skipped, "earlier event") + " in the JSON");
  for (const auto& event : std::span(guard.events).subspan(skipped))
    text += format_paragraph("", event_in_words(event, job));
  return text;
}

/// One line, with as much of the names and the reason as fits.
std::string unavailable_line(const JobReport& report) {
  if (report.unavailable.empty()) return "";
  std::vector<std::string> names;
  names.reserve(report.unavailable.size());
  for (const auto& [metric, reason] : report.unavailable) names.push_back(clip(metric, 24));
  // The short names are the familiar ones: flops, ipc.
  std::ranges::stable_sort(names, {}, &std::string::size);
  const std::string& reason = report.unavailable.begin()->second;
  const bool one_short_reason = unavailable_by_reason(report).size() == 1 && reason.size() <= 30;
  const std::string ending = one_short_reason ? ": " + printable(reason) : "; the JSON says why";
  std::string line;
  for (auto shown = std::min<std::ptrdiff_t>(std::ssize(names), 12); shown > 0; --shown) {
    line = join({names.begin(), names.begin() + shown}, ", ");
    if (shown < std::ssize(names)) line += fmt::format(" and {} more", std::ssize(names) - shown);
    if (width_of(line + ending) <= kLineWidth - kLabelWidth) break;
  }
  return format_paragraph("Not measured", line + ending);
}

/// Last, and without a margin, so that the lines are easy to copy.
std::string request_lines(const JobReport& report, Painter paint) {
  const auto rows = request_against_use(report);
  if (rows.empty()) return "";
  const std::string table = format_table(rows, "lrrr");
  std::string text = "\n" + paint(kBold, table, table.find('\n'));
  if (const auto lines = directives_for(report); !lines.empty())
    text += fmt::format("\n{}\n{}\n", directives_in_words(report.job), join(lines, "\n"));
  return text;
}

}  // namespace

std::string to_text(const JobReport& report, const TextStyle& style) {
  const Painter paint{style.in_colour};
  auto metrics = metrics_for_people(report);
  const auto is_dull = [](const MetricSummary* metric) { return says_nothing(*metric); };
  const bool shows_all = style.all_metrics || std::ranges::all_of(metrics, is_dull);
  const std::size_t hidden = shows_all ? 0 : std::erase_if(metrics, is_dull);
  std::string text = verdict_lines(report, paint);
  if (report.job.name) text += format_paragraph("Name", *report.job.name);
  if (!report.job.tags.empty())
    text += format_paragraph("Tags", labels_in_words({.tags = report.job.tags}));
  if (report.job.command)
    text += format_paragraph("Command", clip(*report.job.command, 2 * kLineWidth));
  text += format_paragraph("Started", origin_in_words(report.job, style.zone)) +
          queue_paragraph(report.job) + use_paragraph(report) + progress_paragraph(report) +
          metric_table(report, metrics, paint) + energy_paragraph(report.energy) +
          guard_paragraph(report.guard, report.job) + gaps_paragraph(report.metrics) +
          unavailable_line(report);
  if (hidden > 0)
    text += format_paragraph("Not shown",
                             counted(hidden, "constant metric") + "; --all shows every one");
  for (const auto& warning : report.warnings) text += format_paragraph("Warning", warning);
  return text + request_lines(report, paint);
}

}  // namespace jobwarden
