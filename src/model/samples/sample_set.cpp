#include "model/samples/sample_set.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/core/stable_hash.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
template <class Value>
std::optional<std::string> sort_readings(std::vector<Reading<Value>>& readings) {
  const auto out_of_order = [](const auto& a, const auto& b) { return a.time >= b.time; };
  if (std::ranges::adjacent_find(readings, out_of_order) == readings.end()) return std::nullopt;
  std::ranges::stable_sort(readings, {}, &Reading<Value>::time);
  std::optional<std::string> conflict;
  auto kept = readings.begin();
  for (auto next = kept + 1; next != readings.end(); ++next) {
    if (next->time != kept->time) {
      *++kept = *next;
    } else if (next->value) {
      if (kept->value && kept->value != next->value && !conflict)
        conflict = fmt::format("{} and {} at {}", kept->value.value_or(0), next->value.value_or(0),
                               format_utc(kept->time));
      *kept = *next;
    }
  }
  readings.erase(kept + 1, readings.end());
  return conflict;
}

template std::optional<std::string> sort_readings(std::vector<Reading<double>>&);
template std::optional<std::string> sort_readings(std::vector<Reading<std::uint64_t>>&);

void warn_once(InputFacts& facts, const std::string& text) {
  if (std::ranges::count(facts.warnings, text) == 0) facts.warnings.push_back(text);
}

void append_tracks(NodeSamples& into, NodeSamples from) {
  const auto append = [](auto& to_names, auto& from_names) {
    to_names.merge(from_names);
    for (auto& [name, by_id] : from_names) {
      for (auto& [id, track] : by_id) append_track(to_names[name][id], std::move(track));
    }
  };
  append(into.counters, from.counters);
  append(into.gauges, from.gauges);
  into.packed.insert(into.packed.end(), from.packed.begin(), from.packed.end());
}

void unpack(NodeSamples& node) {
  for (const PackedTracks& tracks : std::exchange(node.packed, {})) tracks.unpack_into(node);
}

void sort_readings(NodeSamples& node) {
  const auto sort_all = [&](auto& by_name) {
    for (auto& [name, by_id] : by_name) {
      for (auto& [id, track] : by_id) {
        const auto values = sort_readings(track.readings);
        if (values && node.conflict.empty())
          node.conflict =
              fmt::format("{}{}{} is both {}", name, id.empty() ? "" : " of ", id, *values);
      }
    }
  };
  sort_all(node.counters);
  sort_all(node.gauges);
}

void sort_readings(SampleSet& samples) {
  for (auto& [name, node] : samples.nodes) sort_readings(node);
}

std::optional<Span> time_span(const SampleSet& samples) {
  Span span = samples.stated_span.value_or(Span{Time::max(), Time::min()});
  const auto include = [&](Span more) {
    span = {std::min(span.start, more.start), std::max(span.end, more.end)};
  };
  for (const auto& [name, node] : samples.nodes) {
    for (const PackedTracks& tracks : node.packed) include(tracks.span);
    for_each_track(node, [&](auto&, auto&, const auto& track) {
      if (!track.empty()) include(span_of_track(track));
    });
  }
  if (span.start > span.end) return std::nullopt;
  return span;
}

std::uint64_t fingerprint(std::string_view name, const NodeSamples& node) {
  StableHash hash;
  hash.add(name);
  for_each_track(node, [&]<class Value>(auto& metric, auto& id, const Track<Value>& track) {
    Track<Value> room;
    StableHash times;
    StableHash values;
    for (const auto& [time, value] : at_hand(track, room).readings) {
      if (!value) continue;
      times.add_word(time.time_since_epoch().count());
      values.add_word(std::bit_cast<std::uint64_t>(*value));
    }
    hash.add(metric);
    hash.add(id);
    hash.add(times.value());
    hash.add(values.value());
  });
  return hash.value();
}

}  // namespace jobwarden
