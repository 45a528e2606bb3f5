#include "analysis/findings/node_ranking.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// From these on, a difference is a concern.
constexpr double kHotterC = 8;
constexpr double kSlowerPercent = 10;
constexpr double kChanceOfFalseAlarm = 0.05;

/// Without a type in the config, nodes whose names differ only in their numbers are alike.
std::string type_by_name(std::string_view node) {
  std::string pattern;
  for (const char c : node.substr(0, node.find('.'))) {
    const bool is_digit = c >= '0' && c <= '9';
    if (!is_digit || !pattern.ends_with('*')) pattern += is_digit ? '*' : c;
  }
  return pattern;
}

struct PeerGroup {
  std::vector<double> heats;
  std::vector<double> clocks;
  double nodes = 0;
  double jobs = 0;
  double failed_jobs = 0;

  void add(const DeviceStanding& device) {
    if (device.heat_c) heats.push_back(*device.heat_c);
    if (device.clock_mhz) clocks.push_back(*device.clock_mhz);
  }
};

/// Of the sorted values without one's own, so that the odd one of two does not pull it halfway.
std::optional<double> median_of_others(const std::vector<double>& sorted,
                                       std::optional<double> own) {
  if (!own || sorted.size() < 2) return std::nullopt;
  const auto own_place =
      static_cast<std::size_t>(std::ranges::lower_bound(sorted, *own) - sorted.begin());
  const auto other = [&](std::size_t place) {
    return sorted[place + (place >= own_place ? 1 : 0)];
  };
  const std::size_t others = sorted.size() - 1;
  return (other(others / 2) + other((others - 1) / 2)) / 2;
}

std::optional<double> lower(std::optional<double> one, std::optional<double> other) {
  return one && other ? std::min(one, other) : std::max(one, other);
}

/// What falls short of a concern still orders the nodes that have none, but never outweighs one.
void weigh(NodeStanding& node, double weight, const auto& in_words) {
  constexpr double kWeightOfAHint = 0.01;
  node.score += weight >= 1 ? weight : kWeightOfAHint * std::max(weight, 0.0);
  if (weight >= 1) node.concerns.push_back(in_words());
}

void judge_device(NodeStanding& node, DeviceStanding& device, const PeerGroup& peers) {
  if (const auto usual = median_of_others(peers.heats, device.heat_c))
    device.excess_heat_c = device.heat_c.value_or(0) - *usual;
  if (const auto usual = median_of_others(peers.clocks, device.clock_mhz); usual > 0)
    device.speed_percent = 100 * device.clock_mhz.value_or(0) / usual.value_or(1);
  if (device.pace) device.speed_percent = lower(device.speed_percent, 100 * *device.pace);

  const std::string name = device.gpu ? "GPU " + *device.gpu : "it";
  const double hotter = device.excess_heat_c.value_or(0);
  const double slower = 100 - device.speed_percent.value_or(100);
  const std::int64_t faults = device.faults.value_or(0);
  weigh(node, 2 * static_cast<double>(faults), [&] {
    return fmt::format("{} had {}", name, counted(faults, device.gpu ? "fault" : "GPU fault"));
  });
  weigh(node, hotter / kHotterC,
        [&] { return fmt::format("{} is {:.0f} °C hotter than its peers", name, hotter); });
  weigh(node, slower / kSlowerPercent,
        [&] { return fmt::format("{} is {:.0f} % slower than its peers", name, slower); });
}

/// Among thousands of nodes some are unlucky. This is Chernoff's bound on the chance of so many
/// failures at the peers' rate, held against the chance that is allowed for any of them.
void judge_failures(NodeStanding& node, const PeerGroup& peers) {
  const auto jobs = static_cast<double>(node.jobs);
  const auto failed = static_cast<double>(node.failed_jobs);
  const double usual = (peers.failed_jobs - failed + 0.5) / (peers.jobs - jobs + 1);
  if (peers.nodes < 2 || failed <= usual * jobs) return;
  const auto term = [&](double seen, double share) {
    return seen > 0 ? seen * std::log(seen / (share * jobs)) : 0;
  };
  const double surprise = term(failed, usual) + term(jobs - failed, 1 - usual);
  const double weight = surprise / std::log(peers.nodes / kChanceOfFalseAlarm);
  weigh(node, failed > 1 ? weight : std::min(weight, 0.5), [&] {
    return fmt::format("{} of its {} failed ({}), against {:.0f} % on its peers", node.failed_jobs,
                       counted(node.jobs, "job"), counted(node.users_of_failed_jobs, "user"),
                       100 * (peers.failed_jobs - failed) / std::max(peers.jobs - jobs, 1.0));
  });
}

void judge_node(NodeStanding& node, const PeerGroup& peers) {
  judge_failures(node, peers);
  DeviceStanding& whole = node.whole;
  judge_device(node, whole, peers);
  std::ranges::sort(node.gpus, {}, [](const DeviceStanding& one) {
    return std::pair(one.gpu.value_or("").size(), one.gpu);
  });
  for (DeviceStanding& gpu : node.gpus) {
    judge_device(node, gpu, peers);
    whole.heat_c = std::max(whole.heat_c, gpu.heat_c);
    whole.excess_heat_c = std::max(whole.excess_heat_c, gpu.excess_heat_c);
    whole.speed_percent = lower(whole.speed_percent, gpu.speed_percent);
    if (gpu.faults) whole.faults = whole.faults.value_or(0) + *gpu.faults;
  }
}

}  // namespace

NodeRanking rank_nodes(NodeRanking totals, const NodeTypes& types) {
  std::map<std::pair<std::string, std::string>, PeerGroup> by_type;
  for (NodeStanding& node : totals.nodes) {
    node.type = types.name_of({node.name}).value_or(type_by_name(node.name));
    PeerGroup& peers = by_type[{node.cluster, node.type}];
    ++peers.nodes;
    peers.jobs += static_cast<double>(node.jobs);
    peers.failed_jobs += static_cast<double>(node.failed_jobs);
    peers.add(node.whole);
    for (const DeviceStanding& gpu : node.gpus) peers.add(gpu);
  }
  for (auto& [type, peers] : by_type) {
    std::ranges::sort(peers.heats);
    std::ranges::sort(peers.clocks);
  }
  for (NodeStanding& node : totals.nodes) judge_node(node, by_type[{node.cluster, node.type}]);
  std::ranges::stable_sort(totals.nodes, std::greater{}, &NodeStanding::score);
  return totals;
}

}  // namespace jobwarden
