#include "samples/rounds_in_time.hpp"

#include <algorithm>
#include <set>

#include "samples/formula.hpp"

namespace jobwarden {
namespace {

template <class Value>
void align(const std::vector<Track<Value>*>& tracks) {
  if (tracks.size() < 2) return;
  std::vector<Time> times;
  std::vector<Duration> steps;
  for (const auto* track : tracks) {
    for (const auto& reading : track->readings) {
      if (&reading != track->readings.data()) steps.push_back(reading.time - times.back());
      times.push_back(reading.time);
    }
  }
  Duration reach = std::chrono::seconds(5);
  if (!steps.empty()) {
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle);
    reach = std::min(reach, *middle / 4);
  }
  std::ranges::sort(times);
  std::vector<Time> rounds;
  for (const Time time : times) {
    if (rounds.empty() || time - rounds.back() > reach) rounds.push_back(time);
  }
  for (auto* track : tracks) {
    for (auto& reading : track->readings)
      reading.time = *(std::ranges::upper_bound(rounds, reading.time) - 1);
  }
}

/// Each name on its own where that will do: moving a reading further than need be bends its rate.
template <class Value>
void align_all(ByName<ByName<Track<Value>>>& by_name, const std::set<std::string>& combined) {
  std::map<std::string, std::vector<Track<Value>*>> groups;
  for (auto& [name, by_id] : by_name) {
    for (auto& [id, track] : by_id) groups[combined.contains(name) ? "" : name].push_back(&track);
  }
  for (const auto& [name, tracks] : groups) align(tracks);
}

}  // namespace

void align_rounds(NodeSamples& node, const Catalogue& catalogue) {
  std::set<std::string> combined;
  for (const Metric& metric : catalogue.metrics()) {
    for (const auto& text : metric.formulas) {
      const Formula formula(text, 0);
      if (formula.inputs().size() > 1)
        combined.insert(formula.inputs().begin(), formula.inputs().end());
    }
  }
  align_all(node.counters, combined);
  align_all(node.gauges, combined);
}

}  // namespace jobwarden
