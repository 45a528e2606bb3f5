#include "analysis/findings/devices.hpp"

#include <cmath>

#include "analysis/findings/examinations.hpp"

namespace jobwarden {
namespace {

using LinesByName = std::map<std::string, Line>;

LinesByName by_name(Lines lines) {
  LinesByName found;
  for (Line& line : lines) found.emplace(std::string(line.name), std::move(line));
  return found;
}

/// An idle card is cool and slow, whatever its health.
std::optional<double> mean_while_busy(const LinesByName& lines, const Line& use, double divisor) {
  constexpr float kBusyPercent = 70;
  const auto found = lines.find(use.name);
  if (found == lines.end()) return std::nullopt;
  Cells cells = found->second.cells;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    if (!(use.cells[cell] >= kBusyPercent)) cells[cell] = std::nanf("");
  }
  const double mean = mean_of(cells);
  return std::isnan(mean) ? std::nullopt : std::optional(mean / divisor);
}

}  // namespace

std::vector<Device> devices_of(const Activity& job,
                               const std::set<std::string>& nodes_with_agents) {
  const JobReport& report = job.report();
  // A scheduler may show a run only its own cards, and number them from 0.
  const bool ids_are_the_nodes =
      !report.job.run || report.job.request.scheduler == Scheduler::unknown;
  const auto paces = examine::paces(job);
  const auto pace_of = [&](const std::string& name) {
    return paces.contains(name) ? std::optional(paces.at(name)) : std::nullopt;
  };
  std::vector<Device> devices;
  devices.reserve(report.job.nodes.size());
  for (const std::string& node : report.job.nodes)
    devices.push_back({.node = node, .pace = pace_of(node)});

  const LinesByName heat = by_name(job.lines("gpu_temperature"));
  const LinesByName clocks = by_name(job.lines("gpu_sm_clock"));
  for (const Line& use : job.lines("gpu_utilization")) {
    const auto space = use.name.rfind(' ');
    const bool has_id =
        ids_are_the_nodes && !use.name.ends_with("GPU") && space != std::string::npos;
    devices.push_back({use.node, has_id ? std::optional(use.name.substr(space + 1)) : std::nullopt,
                       mean_while_busy(heat, use, 1), mean_while_busy(clocks, use, 1e6),
                       pace_of(use.name)});
    // Of our sources only NVML tells of faults, and only NVML gives clocks.
    if ((report.job.run || nodes_with_agents.contains(use.node)) && clocks.contains(use.name))
      devices.back().faults = 0;
  }

  for (const GuardEvent& event : report.guard.events) {
    if (!event.fault || (!event.node && report.job.nodes.size() != 1)) continue;
    devices.push_back({.node = event.node.value_or(report.job.nodes.front()),
                       .gpu = ids_are_the_nodes ? event.gpu : std::nullopt,
                       .faults = event.fault->blame() == Blame::program ? 0 : 1});
  }
  std::erase_if(devices, [](const Device& one) { return one == Device{one.node, one.gpu}; });
  return devices;
}

}  // namespace jobwarden
