#include "samples/sample_set.hpp"

#include <algorithm>
#include <bit>

#include "core/stable_hash.hpp"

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

template <class Value>
void sort_track(std::vector<Reading<Value>>& readings) {
  const auto out_of_order = [](const auto& a, const auto& b) { return a.time >= b.time; };
  if (std::ranges::adjacent_find(readings, out_of_order) == readings.end()) return;
  std::ranges::stable_sort(readings, {}, &Reading<Value>::time);
  // Backwards, because unique() keeps the first of each run.
  const auto kept = std::unique(readings.rbegin(), readings.rend(),
                                [](const auto& a, const auto& b) { return a.time == b.time; });
  readings.erase(readings.begin(), kept.base());
}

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

void sort_readings(NodeSamples& node) {
  const auto sort_all = [](auto& by_name) {
    for (auto& [name, by_id] : by_name) {
      for (auto& [id, track] : by_id) sort_track(track.readings);
    }
  };
  sort_all(node.counters);
  sort_all(node.gauges);
}

void sort_readings(SampleSet& samples) {
  for (auto& [name, node] : samples.nodes) sort_readings(node);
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
