#include "formats/undated.hpp"

#include <algorithm>

#include "samples/node_names.hpp"

namespace jobwarden {
namespace {

void add_shifted(NodeSamples& into, NodeSamples& from, Duration shift) {
  const auto shift_all = [&](auto& by_name) {
    for (auto& [name, by_id] : by_name) {
      for (auto& [id, track] : by_id) {
        for (auto& reading : track.readings) reading.time += shift;
      }
    }
  };
  shift_all(from.counters);
  shift_all(from.gauges);
  append_tracks(into, from);
  for (const Time restart : from.restarts) into.restarts.push_back(restart + shift);
  std::ranges::sort(into.restarts);
}

/// On the day of `start`; else as near to the other files' start as it can be.
Time date_of(const Undated& undated, std::optional<Time> start, std::optional<Time> others) {
  constexpr std::chrono::hours kDay(24);
  const Time near = start.value_or(others.value_or(Time() + kDay + kDay / 2));
  const auto time = parse_time(format_local(near, "%Y-%m-%d ") + undated.time_of_day);
  if (!time) throw Failure("{}: {}", undated.file, time.error());
  if (*time < near - kDay / 2) return *time + kDay;
  return !start && *time > near + kDay / 2 ? *time - kDay : *time;
}

}  // namespace

std::vector<std::string> place_undated(std::vector<Undated> all, std::optional<Time> start,
                                       SampleSet& samples) {
  std::vector<std::string> warnings;
  const auto first_time = [&] {
    sort_readings(samples);
    const auto span = time_span(samples);
    return span ? std::optional(span->start) : std::nullopt;
  };
  const bool beside_others = first_time().has_value();
  const auto place = [&](Undated& undated, const auto& start_on) {
    for (auto& [name, tracks] : undated.nodes) {
      const std::string node = find_node(samples, name).value_or(name);
      add_shifted(samples.nodes[node], tracks, start_on(node).time_since_epoch());
    }
    if (start) return;
    warnings.push_back(fmt::format("{} does not say {} it was recorded{}; --start does",
                                   undated.file,
                                   undated.time_of_day.empty() ? "when" : "on which day",
                                   beside_others ? ", so it was put with the other files" : ""));
  };
  const auto others = first_time();
  for (Undated& undated : all) {
    if (!undated.time_of_day.empty())
      place(undated, [&](const auto&) { return date_of(undated, start, others); });
  }
  const Time origin = start.value_or(first_time().value_or(Time()));
  std::map<std::pair<std::string, std::string>, Duration> taken;
  for (Undated& undated : all) {
    if (!undated.time_of_day.empty()) continue;
    place(undated, [&](const std::string& node) {
      Duration& offset = taken[{node, undated.format}];
      return origin + std::exchange(offset, offset + undated.length);
    });
  }
  sort_readings(samples);
  return warnings;
}

}  // namespace jobwarden
