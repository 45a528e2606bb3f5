#include "formats/common_scope.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "samples/rounds_in_time.hpp"

namespace jobwarden {
namespace {

/// The parts' sum or mean, at the times at which all have a reading.
GaugeTrack fold_parts(const ByName<GaugeTrack>& parts, bool as_mean) {
  std::map<Time, std::pair<double, std::size_t>> sums;
  for (const auto& [id, track] : parts) {
    for (const auto& [time, value] : track.readings) {
      auto& [sum, count] = sums[time];
      sum += value.value_or(0);
      count += value ? 1 : 0;
    }
  }
  const double divisor = as_mean ? static_cast<double>(parts.size()) : 1;
  GaugeTrack folded;
  for (const auto& [time, sum] : sums) {
    folded.readings.push_back(
        {time, sum.second == parts.size() ? std::optional(sum.first / divisor) : std::nullopt});
  }
  return folded;
}

}  // namespace

Scope choose_common_scope(const Target& target, ByScope& by_scope, Import& import,
                          SampleSet& chosen) {
  const auto is_better = [&](const auto& one, const auto& other) {
    const auto nodes = std::pair(one.second.nodes.size(), other.second.nodes.size());
    return nodes.first != nodes.second ? nodes.first > nodes.second
                                       : is_better_scope(one.first, other.first, target.scope);
  };
  auto& [widest, samples] = *std::ranges::min_element(by_scope, is_better);
  ByName<NodeSamples*> others;
  for (auto& [scope, other] : by_scope) {
    for (auto& [node, tracks] : other.nodes) {
      if (!samples.nodes.contains(node)) others.emplace(node, &tracks);
    }
  }
  const Metric* metric = import.catalogue.find(target.name);
  const bool adds_up =
      import.catalogue.is_input(target.name) || (metric != nullptr && metric->additive);
  const bool is_share = target.name.starts_with("cpu_usage_");
  if (others.empty() || !(adds_up || is_share || target.name == "flops")) {
    for (const auto& [node, tracks] : samples.nodes) append_tracks(chosen.nodes[node], tracks);
    std::vector<std::string> left_out;
    left_out.reserve(others.size());
    for (const auto& [node, tracks] : others) left_out.push_back(node);
    if (!left_out.empty()) {
      import.warn(fmt::format("{}: left out on {}, where it is not given per {}", target.name,
                              name_some(left_out), scope_name(widest)));
    }
    return widest;
  }
  // The nodes have no scope in common, but each one's parts give its total.
  for (auto& [node, tracks] : samples.nodes) others.emplace(node, &tracks);
  for (auto& [node, tracks] : others) {
    if (!adds_up) {
      align_rounds(*tracks, import.catalogue);
      auto& parts = tracks->gauges[target.name];
      parts = {{"", fold_parts(parts, is_share)}};
    }
    append_tracks(chosen.nodes[node], *tracks);
  }
  return Scope::node;
}

}  // namespace jobwarden
