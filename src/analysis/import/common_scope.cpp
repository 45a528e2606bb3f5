#include "analysis/import/common_scope.hpp"

#include <algorithm>

#include "base/core/text.hpp"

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

/// The nodes that lack the scope of the others make a metric of their own, as "ipc_per_node".
void keep_apart(const Target& target, const ByScope& by_scope, Scope widest, Import& import,
                SampleSet& chosen) {
  for (const auto& [scope, samples] : by_scope) {
    const std::string name = fmt::format("{}_per_{}", target.name, scope_name(scope));
    std::vector<std::string> apart;
    for (const auto& [node, tracks] : samples.nodes) {
      if (by_scope.at(widest).nodes.contains(node)) continue;
      apart.push_back(node);
      chosen.nodes[node].gauges[name] = tracks.gauges.at(target.name);
    }
    if (apart.empty()) continue;
    import.samples.described[name] = {target.unit, scope};
    import.warn(fmt::format("{}: left out on {}, where it is not given per {}; see {}", target.name,
                            name_some(apart), scope_name(widest), name));
  }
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
    keep_apart(target, by_scope, widest, import, chosen);
    return widest;
  }
  // The nodes have no scope in common, but each one's parts give its total.
  for (auto& [node, tracks] : samples.nodes) others.emplace(node, &tracks);
  for (auto& [node, tracks] : others) {
    if (!adds_up) {
      load(*tracks);
      auto& parts = tracks->gauges[target.name];
      parts = {{"", fold_parts(parts, is_share)}};
      import.shelf->stow(*tracks);
    }
    append_tracks(chosen.nodes[node], *tracks);
  }
  return Scope::node;
}

}  // namespace jobwarden
