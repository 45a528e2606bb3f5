#include "analysis/report/node_table.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/core/text.hpp"

namespace jobwarden {

TableRow node_headings() {
  return {"Node", "Type", "Jobs", "Failed", "Faults", "GPU °C", "Over peers", "Speed %"};
}

TableRow node_cells(const NodeStanding& node) {
  const auto whole = [](std::optional<double> value) {
    return value ? std::to_string(std::lround(*value)) : "-";
  };
  const DeviceStanding& all = node.whole;
  return {node.name,
          node.type,
          std::to_string(node.jobs),
          std::to_string(node.failed_jobs),
          whole(all.faults),
          whole(all.heat_c),
          (all.excess_heat_c >= 0.5 ? "+" : "") + whole(all.excess_heat_c),
          whole(all.speed_percent)};
}

std::string nodes_text(const NodeRanking& ranking, std::size_t most, const TimeZone& zone) {
  const auto& nodes = ranking.nodes;
  if (nodes.empty()) return "No jobs.\n";
  const bool has_clusters =
      std::ranges::count(nodes, nodes.front().cluster, &NodeStanding::cluster) < std::ssize(nodes);
  const auto odd =
      std::ranges::count_if(nodes, [](const NodeStanding& node) { return !node.concerns.empty(); });
  std::vector<TableRow> rows{node_headings()};
  std::string concerns;
  for (const NodeStanding& node : std::span(nodes).first(std::min(most, nodes.size()))) {
    std::string& name = rows.emplace_back(node_cells(node)).front();
    if (has_clusters) name.insert(0, node.cluster + "/");
    if (node.concerns.empty()) continue;
    concerns += fmt::format("\n{}\n", printable(name));
    for (const std::string& concern : node.concerns) concerns += format_paragraph("", concern, 2);
    if (node.failed_jobs > 0)
      concerns += format_paragraph("", "failed here: " + join(node.latest_failed, ", "), 2);
  }
  return fmt::format("{} of {} {} out from {} to {}.\n\n", odd == 0 ? "None" : std::to_string(odd),
                     counted(nodes.size(), "node"), odd > 1 ? "stand" : "stands",
                     zone.format(ranking.period.start, "%Y-%m-%d"),
                     zone.format(ranking.period.end, "%Y-%m-%d")) +
         format_table(rows, "llrrrrrr") +
         (nodes.size() > most
              ? fmt::format("These are the worst {}; --limit or --csv gives more.\n", most)
              : "") +
         concerns;
}

std::string nodes_csv(const NodeRanking& ranking) {
  std::string text =
      "cluster,node,type,gpu,heat_c,excess_heat_c,speed_percent,faults,jobs,failed_jobs,failed_job_"
      "ids\n";
  for (const NodeStanding& node : ranking.nodes) {
    const auto line = [&](const DeviceStanding& device) {
      return fmt::format("{},{},{},{},{},{},{},{}", csv_text(node.cluster), csv_text(node.name),
                         csv_text(node.type), csv_text(device.gpu.value_or("")),
                         csv_number(device.heat_c), csv_number(device.excess_heat_c),
                         csv_number(device.speed_percent), csv_number(device.faults));
    };
    text += fmt::format("{},{},{},{}\n", line(node.whole), node.jobs, node.failed_jobs,
                        csv_text(join(node.latest_failed, " ")));
    for (const DeviceStanding& gpu : node.gpus) text += line(gpu) + ",,,\n";
  }
  return text;
}

}  // namespace jobwarden
