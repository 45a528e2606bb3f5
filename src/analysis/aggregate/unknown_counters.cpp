#include "analysis/aggregate/unknown_counters.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "base/core/text.hpp"
#include "base/core/units.hpp"
#include "model/samples/stowed_tracks.hpp"

namespace jobwarden {
namespace {

// The words of names and units. The first list goes over the second, and that over the third.
constexpr std::string_view kSurelyTotals = "counter counters cumulative energy joules uptime";
constexpr std::string_view kLevels =
    "available avg bandwidth bw cached clock clocks current duration fan free freq frequency "
    "latency limit load loss "
    "load1 load5 load15 max mean mem memory mhz min pct per percent power rate ratio rss size "
    "speed temp temperature usage used util utilization vms watts";
constexpr std::string_view kTotals =
    "bytes calls count errors errs j jiffies kwh mj ms ns ops packets pkts reads s seconds ticks "
    "time total uj us wh writes";
// A name with one of each, such as step_time, is how long one of them took.
constexpr std::string_view kRounds = "batch data epoch iter iteration step";
constexpr std::string_view kTimeWords = "ms ns s sec seconds time us";

}  // namespace

UnknownCounters::Hint UnknownCounters::hint_of(const std::string& name) const {
  const auto described = input_.described.find(name);
  const std::string unit = described == input_.described.end() ? "" : described->second.unit;
  const auto is_unit = [&](const char* other) { return unit_factor(unit, other).has_value(); };
  if (catalogue_.knows(name) || unit.find('/') != std::string::npos ||
      (!unit.empty() && std::ranges::any_of(std::array{"%", "°C", "W", "Hz", "V"}, is_unit)))
    return Hint::level;
  std::string text = lower_case(name + " " + unit);
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0; }, ' ');
  const auto own = words(text);
  const auto has_any = [&](std::string_view list) {
    return std::ranges::find_first_of(own, words(list)) != own.end();
  };
  if (has_any(kSurelyTotals) || name.ends_with("_total")) return Hint::total;
  if (has_any(kLevels) || (has_any(kRounds) && has_any(kTimeWords) && !has_any("total")))
    return Hint::level;
  return has_any(kTotals) ? Hint::total : Hint::none;
}

void UnknownCounters::Course::add(const GaugeTrack& track) {
  const std::size_t most_falls = falls + track.readings.size() / 5 + 3;
  std::optional<double> before;
  for (const auto& [time, value] : track.readings) {
    if (!value) continue;
    is_whole = is_whole && *value == std::floor(*value);
    rises += static_cast<std::size_t>(before && *value > *before);
    falls += static_cast<std::size_t>(before && *value < *before);
    before = value;
    if (*value < 0 || falls > most_falls || (hint == Hint::none && !is_whole)) {
      hint = Hint::level;
      return;
    }
  }
}

/// A reset makes a counter fall now and then.
bool UnknownCounters::Course::is_of_a_counter() const {
  if (hint == Hint::total) return rises >= 1 && falls * 5 <= rises;
  return hint == Hint::none && rises >= 3 && falls * 20 <= rises;
}

void UnknownCounters::add(const NodeSamples& node) {
  for (const auto& [name, by_id] : node.gauges) {
    const auto [known, is_new] = courses_.try_emplace(name);
    Course& course = known->second;
    if (is_new) course.hint = hint_of(name);
    GaugeTrack room;
    for (auto track = by_id.begin(); track != by_id.end() && course.hint != Hint::level; ++track)
      course.add(at_hand(track->second, room));
  }
}

void UnknownCounters::withdraw_from(Aggregation& aggregation) const {
  auto& report = aggregation.figures;
  for (const auto& [name, course] : courses_) {
    if (!course.is_of_a_counter()) continue;
    if (std::erase_if(report.metrics, [&unknown = name](const MetricSummary& metric) {
          return metric.name == unknown;
        }) == 0)
      continue;
    aggregation.profile.metrics.erase(name);
    aggregation.profile.unpaused.erase(name);
    report.unavailable[name] =
        "it rises as a counter does, and no formula uses it; in a config file, a [[metric]] can "
        "give its rate, or declare it a gauge";
  }
}

}  // namespace jobwarden
