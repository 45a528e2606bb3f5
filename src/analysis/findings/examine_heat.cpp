// What heat cost a job.

#include <algorithm>
#include <cmath>

#include "analysis/findings/examinations.hpp"
#include "base/core/text.hpp"

namespace jobwarden::examine {
namespace {

struct Card {
  std::string name;
  double celsius = 0;
  double watts = 0;
};

/// The hottest first.
std::vector<Card> cards_of(const Activity& job) {
  std::map<std::string, double> watts;
  for (const Line& gpu : job.lines("gpu_power")) watts[gpu.name] = gpu.mean;
  std::vector<Card> cards;
  for (const Line& gpu : job.lines("gpu_temperature")) {
    if (watts.contains(gpu.name)) cards.push_back({gpu.name, gpu.mean, watts[gpu.name]});
  }
  std::ranges::stable_sort(cards, std::greater{}, &Card::celsius);
  return cards;
}

std::string also_the_rest(const std::vector<std::string>& names) {
  return names.size() > 1 ? ", and also " + name_some({names.begin() + 1, names.end()}) : "";
}

}  // namespace

Examined guard(const Activity& job, const RuleThresholds& /*limits*/) {
  const GuardHistory& history = job.report().guard;
  const Duration length = job.report().job.span.length();
  if (history.events.empty() || !history.active || length <= Duration::zero()) return std::nullopt;
  const double paused = to_seconds(std::min(history.total_lost(), length));
  const int kills = history.unacknowledged_kills;
  return Evidence{
      {{"unacknowledged_kills", kills},
       {"pause_events", history.total_pause_events},
       {"paused_s", paused},
       {"paused_percent", 100 * paused / to_seconds(length)}},
      {{"kills", kills == 1 ? "once" : counted(kills, "time")},
       {"pauses", history.total_pause_events == 0 ? "waiting for a temperature"
                                                  : counted(history.total_pause_events, "pause")},
       {"simulated", history.simulated ? " (SIMULATED temperatures)" : ""}}};
}

Examined throttling(const Activity& job, const RuleThresholds& limits) {
  Lines gpus = job.lines("gpu_thermal_throttle");
  if (gpus.empty()) return std::nullopt;
  std::ranges::stable_sort(gpus, std::greater{}, &Line::mean);
  const double worst = gpus.front().mean;
  std::erase_if(gpus, [&](const Line& gpu) { return gpu.mean <= limits.at("above_percent"); });
  const auto names = names_of(gpus);
  return Evidence{{{"throttled_percent", worst}}, {{"others", also_the_rest(names)}}, names};
}

Examined hot_gpu(const Activity& job, const RuleThresholds& limits) {
  // Comparing each of thousands of cards with every other would take seconds.
  constexpr std::size_t kCandidates = 64;
  const std::vector<Card> cards = cards_of(job);
  if (cards.size() < 2) return std::nullopt;
  Evidence evidence{{{"excess_c", 0}}};
  for (const Card& card : std::span(cards).first(std::min(cards.size(), kCandidates))) {
    const double tolerance = card.watts * limits.at("equal_power_percent") / 100;
    Cells peers;
    for (const Card& other : cards) {
      if (&other != &card && std::abs(other.watts - card.watts) <= tolerance)
        peers.push_back(static_cast<float>(other.celsius));
    }
    const double excess = card.celsius - quantile_of(peers, 0.5);
    if (card.celsius < limits.at("from_c") || !(excess > limits.at("above_c"))) continue;
    if (excess > evidence.numbers["excess_c"]) {
      evidence.numbers = {
          {"excess_c", excess}, {"temperature_c", card.celsius}, {"power_w", card.watts}};
      evidence.where.insert(evidence.where.begin(), card.name);
    } else {
      evidence.where.push_back(card.name);
    }
  }
  evidence.words["others"] = also_the_rest(evidence.where);
  return evidence;
}

}  // namespace jobwarden::examine
