#pragma once

#include <algorithm>
#include <span>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// About how many bytes it takes to aggregate packed readings.
struct MemoryNeed {
  std::size_t throughout = 20'000'000;  ///< The program's own, and then each node's.
  std::size_t largest_node = 1;

  /// A node has several if the input spells its name in several ways.
  void add_node(std::span<const PackedTracks> packed) {
    std::size_t unpacked = 0;
    for (const PackedTracks& tracks : packed) {
      throughout += tracks.kept_bytes;
      unpacked += tracks.unpacked_bytes;
    }
    largest_node = std::max(largest_node, unpacked);
  }
  std::size_t least() const { return throughout + largest_node; }
};

}  // namespace jobwarden
