#pragma once

#include <algorithm>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// About how many bytes it takes to aggregate packed readings.
struct MemoryNeed {
  std::size_t throughout = 20'000'000;  ///< The program's own, and then each node's.
  std::size_t largest_node = 1;

  void add(const PackedTracks& tracks) {
    throughout += tracks.kept_bytes;
    largest_node = std::max(largest_node, tracks.unpacked_bytes);
  }
  std::size_t least() const { return throughout + largest_node; }
};

}  // namespace jobwarden
