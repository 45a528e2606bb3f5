#pragma once

#include <span>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// What reading and aggregating may use.
struct Resources {
  std::size_t threads = 1;
  std::size_t memory_cap = SIZE_MAX;  ///< To keep within it, readings go to a temporary file.
  bool cap_is_firm = false;           ///< Otherwise it gives way to an input that needs more.
};

/// The shelf keeps up to this part of the cap in memory.
inline constexpr std::size_t kCapOverShelf = 8;

/// What a node has that takes memory.
struct NodeSize {
  std::size_t series = 0;
  std::size_t rows = 0;             ///< Of the profile: one for each metric, and for each GPU.
  std::size_t loaded = 0;           ///< The readings that are in memory at once.
  std::size_t longest_counter = 0;  ///< In readings.
  std::size_t longest_gauge = 0;
};

/// About how many bytes it takes to aggregate readings that are packed or stowed.
struct MemoryNeed {
  std::size_t throughout = 20'000'000;  ///< The program's own, and then each node's.
  std::size_t largest_node = 1;

  static MemoryNeed of(const SampleSet& samples);
  /// Without a way to unpack them.
  static PackedTracks of_packed(const NodeSize& size);

  /// A node has several if the input spells its name in several ways.
  void add_node(std::span<const PackedTracks> packed);
  std::size_t least() const { return throughout + largest_node; }
  /// Throws Failure if not even one fits within a firm cap.
  std::size_t nodes_at_once(const Resources& resources) const;
};

}  // namespace jobwarden
