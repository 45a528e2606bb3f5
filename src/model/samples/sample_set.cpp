#include "model/samples/sample_set.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/core/stable_hash.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
namespace {

/// Readings are spread over their time about evenly, so each one's time all but gives its place.
/// False if they are not, and are left as they were.
template <class Value>
bool sort_by_spreading(std::vector<Reading<Value>>& readings) {
  constexpr std::uint32_t kMostAtOnePlace = 16;
  constexpr std::size_t kMostReadings = 100'000;  // It needs a copy.
  if (readings.size() > kMostReadings) return false;
  const auto [first, last] = std::ranges::minmax(readings, {}, &Reading<Value>::time);
  const double scale = static_cast<double>(readings.size() - 1) /
                       static_cast<double>(std::max(last.time - first.time, Duration(1)).count());
  const auto place_of = [origin = first.time, scale](Time time) {
    return static_cast<std::uint32_t>(
        std::lrint(static_cast<double>((time - origin).count()) * scale));
  };
  std::vector<std::uint32_t> starts(readings.size() + 1);
  for (const auto& reading : readings) {
    if (++starts[place_of(reading.time) + 1] > kMostAtOnePlace) return false;
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (const auto& reading : std::vector(readings))
    readings[starts[place_of(reading.time)]++] = reading;
  for (auto next = readings.begin() + 1; next != readings.end(); ++next) {
    for (auto at = next; at != readings.begin() && at->time < at[-1].time; --at)
      std::iter_swap(at, at - 1);
  }
  return true;
}

}  // namespace
template <class Value>
std::optional<std::string> sort_readings(std::vector<Reading<Value>>& readings) {
  const auto out_of_order = [](const auto& a, const auto& b) { return a.time >= b.time; };
  if (std::ranges::adjacent_find(readings, out_of_order) == readings.end()) return std::nullopt;
  if (!sort_by_spreading(readings)) std::ranges::stable_sort(readings, {}, &Reading<Value>::time);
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
    StableHash times;
    StableHash values;
    for_each_stretch<Value>(track, [&](std::span<const Reading<Value>> readings) {
      auto [of_times, of_values] = std::pair(times, values);
      for (const auto& [time, value] : readings) {
        if (!value) continue;
        of_times.add_word(time.time_since_epoch().count());
        of_values.add_word(std::bit_cast<std::uint64_t>(*value));
      }
      times = of_times;
      values = of_values;
    });
    hash.add(metric);
    hash.add(id);
    hash.add(times.value());
    hash.add(values.value());
  });
  return hash.value();
}

}  // namespace jobwarden
