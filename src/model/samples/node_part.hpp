#pragma once

#include "model/samples/sample_set.hpp"

/// A job's part of a node.
namespace jobwarden {

/// Sites keep a few CPUs for the system.
inline bool is_nearly_all(double cpus, int node_cpus) { return cpus >= 0.9 * node_cpus; }

/// Takes out the tracks for which is_kept(name, id) is false.
void keep_tracks(NodeSamples& node, const auto& is_kept) {
  const auto filter = [&](auto& by_name) {
    for (auto& named : by_name)
      std::erase_if(named.second,
                    [&](const auto& one) { return !is_kept(named.first, one.first); });
    std::erase_if(by_name, [](const auto& named) { return named.second.empty(); });
  };
  filter(node.counters);
  filter(node.gauges);
}

}  // namespace jobwarden
