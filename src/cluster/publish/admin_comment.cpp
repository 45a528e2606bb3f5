#include "cluster/publish/admin_comment.hpp"

#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kCommentMark = "jobwarden:";

std::string ask_slurm(const std::vector<std::string>& command) {
  const CommandOutput output = or_throw(capture(command, std::chrono::seconds(30)));
  if (output.exit_code != 0)
    throw Failure("{} failed: {}", command.front(), excerpt(trim(output.text)));
  return output.text;
}

/// In lower case, which sacctmgr would make it anyway, and without what it takes for syntax.
std::string summary_line(const JobReport& report) {
  std::string line(kCommentMark);
  for (const MetricSummary& metric : report.metrics) {
    const double divisor = unit_factor(metric.json_unit, metric.unit).value_or(1);
    line += fmt::format(" {}={:.4g}{}", metric.name, metric.statistics.median_avg / divisor,
                        metric.json_unit == "1" ? "" : metric.json_unit);
  }
  if (const auto joules = report.energy.headline_j())
    line += fmt::format(" energy={:.4g}kwh", *joules / kJoulesPerKwh);
  if (report.metrics.empty()) line += " no samples";
  if (report.guard.total_pause_events > 0)
    line += fmt::format(" thermal_pauses={}", report.guard.total_pause_events);
  std::erase_if(line, [](char c) {
    return c < ' ' || c > '~' || c == '"' || c == '\'' || c == '\\' || c == '|';
  });
  return lower_case(line);
}

}  // namespace

Result<void> write_admin_comment(const JobReport& report, const std::string& scheduler_id,
                                 const Log& log) {
  const Job& job = report.job;
  if (!parse_number<std::uint32_t>(scheduler_id)) return {};
  // Only the latest job with an id can be changed, and an array's own id would change every task.
  const std::string listed =
      ask_slurm({"env", "SLURM_TIME_FORMAT=%s", "sacct", "--allusers", "--allocations",
                 "--noheader", "--parsable2", "--clusters=" + job.cluster, "--jobs=" + scheduler_id,
                 "--format=JobIDRaw,JobID,Start,End,AdminComment"});
  for (const auto line : split(listed, '\n')) {
    const auto cells = split(line, '|');
    if (cells.size() < 4 || cells[0] != scheduler_id) continue;
    const auto start = parse_time(cells[2], TimeZone::utc());
    if (start && *start >= job.span.end && *start > job.span.start) return {};
    if (!start || !parse_time(cells[3], TimeZone::utc())) break;
    if (const auto comment = cells.size() > 4 ? trim(cells[4]) : "";
        !comment.empty() && !comment.starts_with(kCommentMark)) {
      log(fmt::format("warning: job {}: its AdminComment is another program's, and stays: {}",
                      excerpt(job.id), excerpt(comment)));
      return {};
    }
    ask_slurm({"sacctmgr", "--immediate", "modify", "job", "where",
               fmt::format("jobid={}", cells[1]), "cluster=" + job.cluster, "set",
               "AdminComment=" + summary_line(report)});
    return {};
  }
  return because("no AdminComment: Slurm's accounting does not have the job's end yet");
}

}  // namespace jobwarden
