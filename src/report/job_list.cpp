#include "report/job_list.hpp"

#include "core/text.hpp"
#include "report/layout.hpp"

namespace jobwarden {
namespace {

std::string csv_text(std::string_view text) {
  std::string cell = printable(text);
  // A spreadsheet would run it as a formula.
  if (cell.find_first_of("=+-@") == 0) cell.insert(0, "'");
  if (cell.find_first_of(",\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

template <class Number>
std::string csv_number(const std::optional<Number>& number) {
  return number ? fmt::format("{}", *number) : "";
}

}  // namespace

std::string job_list_text(std::span<const JobReport> reports) {
  std::vector<TableRow> rows{{"Job", "User", "Started", "Duration", "Nodes", "State", "Pauses"}};
  for (const auto& report : reports) {
    const Job& job = report.job;
    rows.push_back({job.id, job.user.value_or("-"), format_local(job.span.start, "%Y-%m-%d %H:%M"),
                    format_duration(job.span.length()), std::to_string(job.nodes.size()),
                    std::string(state_name(job.state)),
                    report.guard.active ? std::to_string(report.guard.total_pause_events) : "-"});
  }
  return format_table(rows, "lllrrlr");
}

std::string job_list_csv(std::span<const JobReport> reports) {
  std::string text =
      "id,cluster,user,project,start,end,duration_s,nodes,state,exit_code,total_j,"
      "total_pause_events\n";
  for (const auto& report : reports) {
    const Job& job = report.job;
    text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{}\n", csv_text(job.id),
                        csv_text(job.cluster), csv_text(job.user.value_or("")),
                        csv_text(job.project.value_or("")), format_utc(job.span.start),
                        format_utc(job.span.end), to_seconds(job.span.length()), job.nodes.size(),
                        state_name(job.state), csv_number(job.exit_code),
                        csv_number(report.energy.total_j()), report.guard.total_pause_events);
  }
  return text;
}

}  // namespace jobwarden
