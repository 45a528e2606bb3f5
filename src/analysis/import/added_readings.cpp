#include "analysis/import/added_readings.hpp"

#include <algorithm>

#include "base/core/units.hpp"

namespace jobwarden {
namespace {

double sum_of_means(const ByName<GaugeTrack>& tracks) {
  double sum = 0;
  for (const auto& [id, track] : tracks) sum += mean_of_readings(track);
  return sum;
}

/// The readings of one precision, in the unit of flops.
struct PrecisionFlops {
  Scope scope;
  ByName<ByName<GaugeTrack>> by_node;
};

std::optional<PrecisionFlops> flops_of_precision(const std::string& name, Import& import) {
  const auto described = import.samples.described.find(name);
  if (described == import.samples.described.end()) return std::nullopt;
  const auto& [unit, scope] = described->second;
  const auto factor =
      unit_factor(unit.empty() ? "GFlop/s" : unit, import.catalogue.unit_of("flops"));
  if (!factor) return std::nullopt;
  if (unit.empty()) import.warn(name + ": the input gives no unit; assumed GFlop/s");
  PrecisionFlops flops{scope};
  for (const auto& [node, tracks] : import.samples.nodes) {
    const auto found = tracks.gauges.find(name);
    if (found == tracks.gauges.end()) continue;
    for (auto& [id, track] : flops.by_node[node] = found->second) {
      for (auto& [time, value] : track.readings) {
        if (value) *value *= *factor;
      }
      for (StowedReadings& piece : track.stowed) piece.factor *= *factor;
    }
  }
  return flops;
}

std::optional<PrecisionFlops> flops_of_both_precisions(Import& import) {
  auto sum = flops_of_precision("flops_dp", import);
  auto singles = flops_of_precision("flops_sp", import);
  if (!sum || !singles || sum->scope != singles->scope) return std::nullopt;
  for (auto& [node, tracks] : sum->by_node) {
    for (auto& [id, track] : tracks) {
      add_readings(track, singles->by_node[node][id]);
      import.shelf->stow(track);
    }
  }
  const auto is_covered = [&](const auto& node) {
    return !node.second.gauges.contains("flops") || sum->by_node.contains(node.first);
  };
  return std::ranges::all_of(import.samples.nodes, is_covered) ? sum : std::nullopt;
}

}  // namespace

double mean_of_readings(const GaugeTrack& track) {
  double sum = 0;
  double count = 0;
  GaugeTrack room;
  for (const auto& [time, value] : at_hand(track, room).readings) {
    sum += value.value_or(0);
    count += value ? 1 : 0;
  }
  return sum / std::max(count, 1.0);
}

void add_readings(GaugeTrack& sum, const GaugeTrack& addend) {
  constexpr Duration kLoneStep = std::chrono::minutes(1);
  GaugeTrack room;
  const GaugeTrack& more = at_hand(addend, room);
  load(sum);
  sort_readings(sum.readings);
  auto& own = sum.readings;
  for (std::size_t at = 0; at < own.size(); ++at) {
    auto& [time, value] = own[at];
    Duration step = own.size() == 1 ? kLoneStep : Duration::max();
    if (at > 0) step = time - own[at - 1].time;
    if (at + 1 < own.size()) step = std::min(step, own[at + 1].time - time);
    const auto other =
        std::ranges::lower_bound(more.readings, time - step / 2, {}, &Reading<double>::time);
    const bool is_of_round = other != more.readings.end() && other->time <= time + step / 2;
    const auto added = is_of_round ? other->value : std::nullopt;
    value = value && added ? std::optional(value.value_or(0) + *added) : std::nullopt;
  }
}

void count_each_flop_once(Import& import) {
  SampleSet& samples = import.samples;
  const bool has_flops = samples.described.contains("flops");
  if (has_flops && !import.has_mapped("flops_any", "flops")) return;
  auto sum = flops_of_both_precisions(import);
  if (!sum) {
    if (has_flops)
      import.warn(
          "flops is the input's flops_any, in which many sites count an operation of double "
          "precision twice; flops_dp and flops_sp would settle it");
    return;
  }
  double any = 0;
  double both = 0;
  for (const auto& [node, tracks] : sum->by_node) {
    const auto& gauges = samples.nodes[node].gauges;
    if (!gauges.contains("flops")) continue;
    any += sum_of_means(gauges.at("flops"));
    both += sum_of_means(tracks);
  }
  // Zen2 to Zen4 have one event for both precisions, which then is each of the three.
  if (any > 0 && both > 1.5 * any) return;
  if (has_flops) samples.described["flops_any"] = samples.described["flops"];
  samples.described["flops"] = {import.catalogue.unit_of("flops"), sum->scope};
  for (auto& [node, tracks] : sum->by_node) {
    auto& gauges = samples.nodes[node].gauges;
    if (auto old = std::exchange(gauges["flops"], std::move(tracks)); !old.empty())
      gauges["flops_any"] = std::move(old);
  }
}

}  // namespace jobwarden
