#include "analysis/report/job_list.hpp"

#include <ranges>

#include "analysis/report/layout.hpp"
#include "analysis/report/phrases.hpp"
#include "base/calendar/time_zone.hpp"
#include "base/core/text.hpp"
#include "model/job/requeued_job.hpp"

namespace jobwarden {
namespace {

std::string findings_in_brief(const std::vector<std::string>& rules) {
  if (rules.size() < 2) return rules.empty() ? "-" : rules.front();
  return fmt::format("{} +{}", rules.front(), rules.size() - 1);
}

std::string as_of_line(std::span<const JobRow> jobs, const TimeZone& zone) {
  Time oldest = Time::max();
  for (const JobRow& row : jobs) {
    if (row.job.state == JobState::running) oldest = std::min(oldest, row.job.span.end);
  }
  if (oldest == Time::max()) return "";
  return fmt::format("Running jobs are as of {} or later.\n",
                     zone.format(oldest, "%Y-%m-%d %H:%M:%S %Z"));
}

std::string attempts_in_brief(std::span<const JobReport> runs, const RecordsTotal& total,
                              const TimeZone& zone) {
  std::vector<TableRow> rows{{"Attempt", "Run", "Started", "Duration", "State", "Cause"}};
  for (const JobReport& run : std::views::reverse(runs)) {
    const Job& job = run.job;
    rows.push_back({std::to_string(std::int64_t{job.fate.requeues.value_or(0)} + 1),
                    job.run.value_or("-"), zone.format(job.span.start, "%m-%d %H:%M"),
                    format_duration(job.span.length()), std::string(state_name(job.state)),
                    job.fate.cause ? std::string(cause_name(job.fate.cause->kind)) : "-"});
  }
  std::vector<std::string> sums{format_duration(total.time)};
  if (total.node_hours) sums.push_back(format_figure(*total.node_hours) + " node-hours");
  if (total.gpu_hours) sums.push_back(format_figure(*total.gpu_hours) + " GPU-hours");
  if (total.measured_j) sums.push_back(kilowatt_hours(*total.measured_j) + " measured");
  return format_table(rows, "rllrll") +
         format_paragraph("Total",
                          fmt::format("{} attempts: {}", total.attempts, join(sums, ", ")));
}

}  // namespace

std::string job_list_text(std::span<const JobRow> jobs, const std::vector<std::string>& figures,
                          const TimeZone& zone) {
  std::vector<TableRow> rows{{"Job", "User", "Started", "Duration", "Nodes", "State", "Pauses"}};
  rows.back().insert(rows.back().end(), figures.begin(), figures.end());
  rows.back().emplace_back("Findings");
  const bool has_labels = std::ranges::any_of(
      jobs, [](const JobRow& row) { return row.job.name || !row.job.tags.empty(); });
  if (has_labels) rows.back().emplace_back("Name and tags");
  for (const JobRow& row : jobs) {
    const Job& job = row.job;
    rows.push_back({job.id, job.user.value_or("-"), zone.format(job.span.start, "%Y-%m-%d %H:%M"),
                    job.duration() ? format_duration(job.span.length()) : "-",
                    std::to_string(row.nodes),
                    row.held_as.value_or(std::string(state_name(job.state))),
                    row.guarded ? std::to_string(row.pause_events) : "-"});
    for (std::size_t at = 0; at < row.figures.size(); ++at) {
      const bool is_count =
          figures[at] == "gpus" || figures[at] == "rules_checked" || figures[at] == "steps";
      const auto figure = row.figures[at];
      rows.back().push_back(is_count && figure ? fmt::format("{:.0f}", *figure)
                                               : format_figure(figure));
    }
    rows.back().push_back(findings_in_brief(row.findings));
    if (has_labels) rows.back().push_back(clip(labels_in_words(job), 60));
  }
  return format_table(rows, "lllrrlr" + std::string(figures.size(), 'r') + "ll") +
         as_of_line(jobs, zone);
}

std::string runs_in_brief(std::span<const JobReport> runs, const TimeZone& zone) {
  std::vector<const JobReport*> records;
  records.reserve(runs.size());
  for (const JobReport& run : runs) records.push_back(&run);
  if (const auto total = total_of_attempts(records)) return attempts_in_brief(runs, *total, zone);
  std::vector<TableRow> rows{{"Run", "Started", "Duration", "State", "Exit", "Findings"}};
  for (const JobReport& run : runs) {
    const Job& job = run.job;
    rows.push_back({job.run.value_or("-"), zone.format(job.span.start, "%Y-%m-%d %H:%M:%S"),
                    format_duration(job.span.length()), std::string(state_name(job.state)),
                    job.exit_code ? std::to_string(*job.exit_code) : "-",
                    std::to_string(run.findings.size())});
  }
  const Job& job = runs.front().job;
  return format_paragraph("",
                          fmt::format("Job {} has {} records; `report RUN` shows one alone.",
                                      job.part_of.value_or(job.id), runs.size()),
                          0) +
         format_table(rows, "llrlrr");
}

std::string job_csv_heading(const std::vector<std::string>& figures) {
  std::string text =
      "id,cluster,user,project,start,end,duration_s,nodes,state,exit_code,total_j,"
      "total_pause_events,name,cpu_percent,gpu_percent,findings";
  for (const auto& heading : figures) text += "," + csv_text(heading);
  return text + "\n";
}

std::string job_csv_lines(std::span<const JobRow> jobs) {
  std::string text;
  for (const JobRow& row : jobs) {
    const Job& job = row.job;
    text += fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}", csv_text(job.id), csv_text(job.cluster),
        csv_text(job.user.value_or("")), csv_text(job.project.value_or("")),
        format_utc(job.span.start), format_utc(job.span.end), csv_number(job.seconds()), row.nodes,
        state_name(job.state), csv_number(job.exit_code), csv_number(row.energy.total_j()),
        row.pause_events, csv_text(job.name.value_or("")), csv_number(row.efficiency.cpu_percent),
        csv_number(row.efficiency.gpu_percent), csv_text(join(row.findings, " ")));
    for (const auto& figure : row.figures) text += "," + csv_number(figure);
    text += '\n';
  }
  return text;
}

}  // namespace jobwarden
