#include "analysis/aggregate/downsample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <span>

namespace jobwarden {
namespace {

constexpr std::size_t kMostOwnLines = 8;
constexpr std::size_t kMostHeatMaps = 4;
constexpr std::size_t kMostHeatRows = 48;
constexpr std::size_t kLowestRowsNamed = 16;
constexpr std::size_t kHighestRowsNamed = 8;

// Those that show best who does the work come first.
constexpr auto kHeatMapMetrics = std::to_array<std::string_view>(
    {"gpu_utilization", "gpu_temperature", "gpu_memory_temperature", "flops", "cpu_usage_user",
     "job_cpu_cores", "mem_bandwidth", "energy_sum", "gpu_power", "ipc"});

using Rows = std::vector<const ProfileRow*>;

float coarse(float value, unsigned bits_dropped) {
  return from_coarse_code(coarse_code(value, bits_dropped), bits_dropped);
}

Cells coarse_line(Cells cells) {
  for (float& cell : cells)
    cell = std::isfinite(cell) ? coarse(cell, kTimelineBitsDropped) : std::nanf("");
  return cells;
}

/// The median, the lowest and the highest of the rows.
Timeline band_of(const std::vector<ProfileRow>& rows) {
  const std::size_t cells = rows.front().cells.size();
  const Cells none(cells, std::nanf(""));
  Timeline line{"", std::ssize(rows), none, none, none};
  Cells column;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    column.clear();
    for (const ProfileRow& row : rows) {
      if (!std::isnan(row.cells[cell])) column.push_back(row.cells[cell]);
    }
    if (column.empty()) continue;
    std::ranges::sort(column);
    line.median[cell] = (column[column.size() / 2] + column[(column.size() - 1) / 2]) / 2;
    line.lowest[cell] = column.front();
    line.highest[cell] = column.back();
  }
  return line;
}

Timeline timeline_of(const std::string& metric, const MetricProfile& profile) {
  const auto& rows = profile.rows;
  const Timeline band = band_of(rows);
  Timeline line{.metric = metric,
                .members = band.members,
                .median = coarse_line(band.median),
                .least = coarse_line(profile.least),
                .most = coarse_line(profile.most)};
  if (rows.size() > kMostOwnLines) {
    line.lowest = coarse_line(band.lowest);
    line.highest = coarse_line(band.highest);
  } else if (rows.size() > 1) {
    for (const ProfileRow& row : rows) line.each.push_back({row.name, 1, coarse_line(row.cells)});
  }
  return line;
}

PlotRow heat_row_of(std::span<const ProfileRow* const> members) {
  PlotRow row{members.size() == 1 ? members.front()->name : "", std::ssize(members)};
  Cells column(members.size());
  for (std::size_t cell = 0; cell < members.front()->cells.size(); ++cell) {
    std::ranges::transform(members, column.begin(), [&](auto* one) { return one->cells[cell]; });
    row.cells.push_back(coarse(static_cast<float>(mean_of(column)), kHeatBitsDropped));
  }
  return row;
}

/// Of many rows, the extremes keep their names and those between them are averaged by rank.
HeatMap heat_map_of(std::string_view metric, const std::vector<ProfileRow>& rows) {
  std::vector<std::pair<float, std::size_t>> means;
  // Against the others at the same moments: a row that starts late may have missed a slow phase.
  const Cells median = band_of(rows).median;
  Cells excess(median.size());
  for (std::size_t at = 0; at < rows.size(); ++at) {
    std::ranges::transform(rows[at].cells, median, excess.begin(), std::minus());
    if (const auto mean = static_cast<float>(mean_of(excess)); !std::isnan(mean))
      means.emplace_back(mean, at);
  }
  std::ranges::sort(means);
  Rows ranked;
  for (const auto& [mean, at] : means) ranked.push_back(&rows[at]);
  HeatMap map{std::string(metric)};
  for (std::span<const ProfileRow* const> left = ranked; !left.empty();) {
    const std::size_t room = kMostHeatRows - map.rows.size();
    const bool alone = left.size() <= room || map.rows.size() < kLowestRowsNamed;
    const std::size_t members =
        alone ? 1 : (left.size() - kHighestRowsNamed) / (room - kHighestRowsNamed);
    map.rows.push_back(heat_row_of(left.first(members)));
    left = left.subspan(members);
  }
  return map;
}

}  // namespace

Plots downsample(const Aggregation& aggregation) {
  auto& report = aggregation.figures;
  const auto& profiles = aggregation.profile.metrics;
  Plots plots;
  for (const MetricSummary& metric : report.metrics) {
    const auto found = profiles.find(metric.name);
    if (found != profiles.end() && plots.timelines.size() < kMostTimelines)
      plots.timelines.push_back(timeline_of(metric.name, found->second));
  }
  const bool memory_was_hot = std::ranges::any_of(
      report.guard.events, [](const GuardEvent& event) { return event.sensor == "memory"; });
  for (const std::string_view metric : kHeatMapMetrics) {
    if (metric == "gpu_memory_temperature" && !memory_was_hot) continue;
    const auto found = profiles.find(metric);
    if (found == profiles.end() || plots.heat_maps.size() == kMostHeatMaps) continue;
    HeatMap map = heat_map_of(metric, found->second.rows);
    if (map.rows.size() > 1) plots.heat_maps.push_back(std::move(map));
  }
  return plots;
}

}  // namespace jobwarden
