#include "samples/sample_set.hpp"

#include <algorithm>
#include <bit>

namespace jobwarden {
namespace {

template <class Samples, class Visit>
void for_each_track(Samples& samples, Visit visit) {
  for (auto& [node, tracks] : samples.nodes) {
    for (auto& [name, by_id] : tracks.counters) {
      for (auto& [id, track] : by_id) visit(node, name, id, track.readings);
    }
    for (auto& [name, by_id] : tracks.gauges) {
      for (auto& [id, track] : by_id) visit(node, name, id, track.readings);
    }
  }
}

/// FNV-1a. It names stored jobs, so it must never change, which std::hash does not promise.
class StableHash {
 public:
  void add(std::string_view text) {
    for (const char c : text) add_byte(static_cast<unsigned char>(c));
    add_byte(0);
  }
  void add(std::uint64_t number) {
    for (unsigned shift = 0; shift < 64; shift += 8) add_byte((number >> shift) & 0xffU);
  }
  std::uint64_t value() const { return hash_; }

 private:
  void add_byte(std::uint64_t byte) { hash_ = (hash_ ^ byte) * 0x100000001b3; }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace

void append_tracks(NodeSamples& into, const NodeSamples& from) {
  const auto append = [](auto& to_names, const auto& from_names) {
    for (const auto& [name, by_id] : from_names) {
      for (const auto& [id, track] : by_id) {
        auto& readings = to_names[name][id].readings;
        readings.insert(readings.end(), track.readings.begin(), track.readings.end());
      }
    }
  };
  append(into.counters, from.counters);
  append(into.gauges, from.gauges);
}

void sort_readings(SampleSet& samples) {
  for_each_track(samples, [](auto&, auto&, auto&, auto& readings) {
    const auto time = [](const auto& reading) { return reading.time; };
    if (!std::ranges::is_sorted(readings, {}, time)) std::ranges::stable_sort(readings, {}, time);
    // Backwards, because unique() keeps the first of each run.
    const auto kept = std::unique(readings.rbegin(), readings.rend(),
                                  [](const auto& a, const auto& b) { return a.time == b.time; });
    readings.erase(readings.begin(), kept.base());
  });
}

std::optional<Span> time_span(const SampleSet& samples) {
  Span span{Time::max(), Time::min()};
  for_each_track(samples, [&](auto&, auto&, auto&, const auto& readings) {
    if (readings.empty()) return;
    span = {std::min(span.start, readings.front().time), std::max(span.end, readings.back().time)};
  });
  if (span.start > span.end) return std::nullopt;
  return span;
}

std::uint64_t fingerprint(const SampleSet& samples) {
  StableHash hash;
  for_each_track(samples, [&](auto& node, auto& name, auto& id, const auto& readings) {
    hash.add(node);
    hash.add(name);
    hash.add(id);
    for (const auto& [time, value] : readings) {
      if (!value) continue;
      hash.add(static_cast<std::uint64_t>(time.time_since_epoch().count()));
      hash.add(std::bit_cast<std::uint64_t>(*value));
    }
  });
  return hash.value();
}

}  // namespace jobwarden
