#include "formats/undated.hpp"

#include <map>
#include <utility>

#include "samples/node_names.hpp"

namespace jobwarden {
namespace {

template <class Tracks>
void add_shifted(Tracks& into, const Tracks& from, Duration shift) {
  for (const auto& [name, by_id] : from) {
    for (const auto& [id, track] : by_id) {
      auto& added = into[name][id];
      for (const auto& [time, value] : track.readings)
        added.readings.push_back({time + shift, value});
      for (const Time restart : track.restarts) added.restarts.push_back(restart + shift);
    }
  }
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

std::vector<std::string> place_undated(const std::vector<Undated>& all, std::optional<Time> start,
                                       SampleSet& samples) {
  std::vector<std::string> warnings;
  const auto first_time = [&] {
    sort_readings(samples);
    const auto span = time_span(samples);
    return span ? std::optional(span->start) : std::nullopt;
  };
  const bool beside_others = first_time().has_value();
  const auto place = [&](const Undated& undated, const auto& start_on) {
    for (const auto& [name, tracks] : undated.nodes) {
      const std::string node = find_node(samples, name).value_or(name);
      const Duration shift = start_on(node).time_since_epoch();
      add_shifted(samples.nodes[node].counters, tracks.counters, shift);
      add_shifted(samples.nodes[node].gauges, tracks.gauges, shift);
    }
    if (start) return;
    warnings.push_back(fmt::format("{} does not say {} it was recorded{}; --start does",
                                   undated.file,
                                   undated.time_of_day.empty() ? "when" : "on which day",
                                   beside_others ? ", so it was put with the other files" : ""));
  };
  const auto others = first_time();
  for (const Undated& undated : all) {
    if (!undated.time_of_day.empty())
      place(undated, [&](const auto&) { return date_of(undated, start, others); });
  }
  const Time origin = start.value_or(first_time().value_or(Time()));
  std::map<std::pair<std::string, std::string>, Duration> taken;
  for (const Undated& undated : all) {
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
