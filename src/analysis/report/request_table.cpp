#include "analysis/report/request_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "model/job/sizing.hpp"

namespace jobwarden {

std::vector<TableRow> request_against_use(const JobReport& report) {
  const Job& job = report.job;
  const Request& asked = job.request;
  // Readings of some of the nodes say nothing of the others.
  static const PeakUse unknown;
  const PeakUse& peak = asked.nodes.value_or(0) > std::ssize(job.nodes) ? unknown : report.peak_use;
  std::vector<TableRow> rows;
  const auto add = [&](const char* name, std::optional<double> wanted, std::optional<double> used,
                       const auto& in_words) {
    if (!wanted || *wanted <= 0) return;
    rows.push_back({name, in_words(*wanted), used ? in_words(*used) : "-",
                    used ? fmt::format("{:.0f} %", 100 * *used / *wanted) : "-"});
  };
  const auto count = [](double value) { return fmt::format("{:g}", std::round(value * 10) / 10); };
  add("CPUs", asked.cpus, peak.cpus, count);
  add("GPUs", asked.gpus, peak.gpus, count);
  add("Memory", asked.memory_bytes, peak.memory_bytes,
      [](double bytes) { return format_figure(bytes / 1e9) + " GB"; });
  add("Time", asked.seconds(), to_seconds(time_used(job)),
      [](double seconds) { return format_duration(from_seconds(seconds)); });
  if (!rows.empty()) rows.insert(rows.begin(), {"Resource", "Requested", "Peak use", "Share"});
  return rows;
}

std::string directives_in_words(const Job& job) {
  return job.run ? "For a job that runs only this command, these leave a safety margin:"
                 : "For a job like this one, these leave a safety margin:";
}

}  // namespace jobwarden
