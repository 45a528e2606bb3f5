// What a job asked for, against what it needed.

#include "analysis/findings/examinations.hpp"
#include "model/job/sizing.hpp"

namespace jobwarden::examine {
namespace {

/// A site that gives out whole nodes gives all their memory too, asked for or not.
bool had_whole_nodes(const JobReport& report, double bytes_a_node) {
  const MetricSummary* total = report.metric("mem_total");
  if (total == nullptr || report.allocation.shared) return false;
  const double share = bytes_a_node / total->statistics.mean;
  return share > 0.85 && share < 1.05;
}

}  // namespace

Examined memory_request(const Activity& job, const RuleThresholds& /*limits*/) {
  const JobReport& report = job.report();
  const auto line = memory_directive(report);
  const auto asked = report.job.request.memory_bytes;
  const auto used = report.peak_use.node_memory_bytes;
  if (!line || !asked || !used) return std::nullopt;
  const double a_node = *asked / count_of(report.job.nodes);
  if (had_whole_nodes(report, a_node)) return std::nullopt;
  return Evidence{{{"requested_gb", a_node / 1e9},
                   {"used_gb", *used / 1e9},
                   {"used_percent", 100 * *used / a_node}},
                  {{"of_node", report.job.nodes.size() > 1 ? " a node" : ""}, {"line", *line}}};
}

Examined time_request(const Activity& job, const RuleThresholds& /*limits*/) {
  const Job& known = job.report().job;
  const auto line = time_directive(known);
  if (!line || !known.request.time) return std::nullopt;
  const double asked = to_seconds(*known.request.time);
  const double used = to_seconds(time_used(known));
  return Evidence{{{"requested_s", asked}, {"used_s", used}, {"used_percent", 100 * used / asked}},
                  {{"line", *line}}};
}

}  // namespace jobwarden::examine
