#include "model/samples/rounds_in_time.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/core/text.hpp"
#include "model/samples/formula.hpp"

namespace jobwarden {
namespace {

/// Sorted times, cut into rounds that last at most `reach`.
struct Rounds {
  Rounds(const std::vector<Time>& times, Duration reach, std::size_t tracks) {
    std::size_t members = 0;
    for (const Time time : times) {
      if (starts.empty() || time - starts.back() > reach) {
        starts.push_back(time);
        members = 0;
      }
      if (++members == tracks) ++complete;
      longest = std::max(longest, time - starts.back());
    }
  }

  std::vector<Time> starts;
  std::size_t complete = 0;
  Duration longest{};
};

/// Returns what the user should know, if anything.
template <class Value>
std::string align(const std::vector<Track<Value>*>& tracks, bool are_added_up) {
  const auto is_like_the_first = [&](const Track<Value>* track) {
    return std::ranges::equal(track->readings, tracks.front()->readings, {}, &Reading<Value>::time,
                              &Reading<Value>::time);
  };
  if (tracks.size() < 2 || std::ranges::all_of(tracks, is_like_the_first)) return "";
  std::vector<Time> times;
  std::vector<Duration> steps;
  std::size_t fewest = tracks.front()->readings.size();
  for (const auto* track : tracks) {
    fewest = std::min(fewest, track->readings.size());
    for (const auto& reading : track->readings) {
      if (&reading != track->readings.data()) steps.push_back(reading.time - times.back());
      times.push_back(reading.time);
    }
  }
  constexpr Duration kFurthest = std::chrono::seconds(5);
  Duration step = 4 * kFurthest;
  if (!steps.empty()) {
    const auto middle = steps.begin() + std::ssize(steps) / 2;
    std::ranges::nth_element(steps, middle);
    step = *middle;
  }
  std::ranges::sort(times);
  Rounds rounds(times, std::min(kFurthest, step / 4), tracks.size());
  std::string warning;
  if (are_added_up && rounds.complete * 2 < fewest) {
    warning = "its parts were seldom read within half a step of each other, and only then add up";
    if (Rounds wider(times, step / 2, tracks.size()); wider.complete * 2 >= fewest) {
      rounds = std::move(wider);
      warning = fmt::format("its parts were read up to {:.0f} s apart, and taken as one round",
                            std::ceil(to_seconds(rounds.longest)));
    }
  }
  for (auto* track : tracks) {
    for (auto& reading : track->readings)
      reading.time = *(std::ranges::upper_bound(rounds.starts, reading.time) - 1);
  }
  return warning;
}

/// Each name on its own where that will do: moving a reading further than need be bends its rate.
template <class Value>
void align_all(ByName<ByName<Track<Value>>>& by_name, const std::set<std::string>& combined,
               const Catalogue& catalogue, std::vector<std::string>& warnings) {
  std::map<std::string, std::pair<std::vector<std::string>, std::vector<Track<Value>*>>> groups;
  for (auto& [name, by_id] : by_name) {
    auto& [names, tracks] = groups[combined.contains(name) ? "" : name];
    names.push_back(name);
    for (auto& [id, track] : by_id) tracks.push_back(&track);
  }
  for (const auto& [key, group] : groups) {
    const auto& [names, tracks] = group;
    const Metric* metric = catalogue.find(key);
    const bool are_added_up =
        metric != nullptr ? metric->additive : catalogue.is_input(names.front());
    if (const std::string warning = align(tracks, are_added_up); !warning.empty())
      warnings.push_back(fmt::format("{}: {}", name_some(names), warning));
  }
}

}  // namespace

RoundAligner::RoundAligner(const Catalogue& catalogue) : catalogue_(catalogue) {
  for (const Metric& metric : catalogue.metrics()) {
    for (const auto& text : metric.formulas) {
      const Formula formula(text, 0);
      if (formula.inputs().size() > 1)
        combined_.insert(formula.inputs().begin(), formula.inputs().end());
    }
  }
}

std::vector<std::string> RoundAligner::align(NodeSamples& node) const {
  std::vector<std::string> warnings;
  align_all(node.counters, combined_, catalogue_, warnings);
  align_all(node.gauges, combined_, catalogue_, warnings);
  return warnings;
}

}  // namespace jobwarden
