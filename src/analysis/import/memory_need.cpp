#include "analysis/import/memory_need.hpp"

#include <algorithm>

#include "base/core/result.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
namespace {

// The sizes were measured; test_memory_cap.py holds them to the truth.
constexpr std::size_t kBytesOfTrack = 190;
constexpr std::size_t kBytesOfStatistics = 64;
constexpr std::size_t kBytesOfNodeOrRow = 1000;
// For each reading of the series that is worked on.
constexpr std::size_t kBytesOfCounterWork = 96;
constexpr std::size_t kBytesOfGaugeWork = 32;

PackedTracks need_of_stowed(const NodeSamples& node) {
  NodeSize size;
  std::size_t counts = 0;
  std::size_t pieces = 0;
  std::size_t largest_piece = 0;
  const std::string* metric = nullptr;
  for_each_track(node, [&]<class Value>(const std::string& name, auto&, const Track<Value>& track) {
    if (track.stowed.empty()) return;
    ++size.series;
    if (std::exchange(metric, &name) != &name || name.starts_with("gpu_")) ++size.rows;
    size.loaded += size_of(track);
    std::size_t& longest =
        std::is_same_v<Value, double> ? size.longest_gauge : size.longest_counter;
    longest = std::max(longest, size_of(track));
    if (!std::is_same_v<Value, double>) counts += size_of(track);
    largest_piece =
        std::max(largest_piece, std::ranges::max(track.stowed, {}, &StowedReadings::size).size);
    pieces += track.stowed.capacity();
  });
  if (size.series == 0) return {};
  if (size.loaded > kMostReadingsAtOnce) size.loaded = counts + largest_piece;
  PackedTracks need = MemoryNeed::of_packed(size);
  need.kept_bytes += size.series * kBytesOfTrack + pieces * sizeof(StowedReadings);
  return need;
}

}  // namespace

PackedTracks MemoryNeed::of_packed(const NodeSize& size) {
  return {.unpacked_bytes = size.loaded * sizeof(Reading<double>) + size.series * kBytesOfTrack +
                            std::max(size.longest_counter * kBytesOfCounterWork,
                                     size.longest_gauge * kBytesOfGaugeWork),
          .kept_bytes = size.series * kBytesOfStatistics + (1 + size.rows) * kBytesOfNodeOrRow};
}

MemoryNeed MemoryNeed::of(const SampleSet& samples) {
  MemoryNeed need;
  need.throughout += samples.stowed_bytes;
  for (const auto& [name, node] : samples.nodes) {
    std::vector<PackedTracks> parts = node.packed;
    parts.push_back(need_of_stowed(node));
    need.add_node(parts);
  }
  return need;
}

void MemoryNeed::add_node(std::span<const PackedTracks> packed) {
  std::size_t unpacked = 0;
  for (const PackedTracks& tracks : packed) {
    throughout += tracks.kept_bytes;
    unpacked += tracks.unpacked_bytes;
  }
  largest_node = std::max(largest_node, unpacked);
}

std::size_t MemoryNeed::nodes_at_once(const Resources& resources) const {
  const std::size_t cap = resources.memory_cap;
  if (least() > cap && resources.cap_is_firm) {
    // The shelf takes its share of what is added, too.
    const std::size_t enough = least() + (least() - cap) / (kCapOverShelf - 1);
    throw Failure("these readings need --max-memory-mb {}", enough / 1'000'000 + 2);
  }
  const std::size_t room = cap - std::min(cap, throughout);
  return std::clamp<std::size_t>(room / largest_node, 1, resources.threads);
}

}  // namespace jobwarden
