#include "cluster/worker/node_faults.hpp"

#include <algorithm>
#include <cmath>

namespace jobwarden {
namespace {

std::optional<Duration> age_at(const GaugeTrack& ages, Time time) {
  const auto found = std::ranges::lower_bound(ages.readings, time, {}, &Reading<double>::time);
  if (found == ages.readings.end() || found->time != time) return std::nullopt;
  const double seconds = found->value.value_or(0);
  return capped_seconds(seconds > 0 ? seconds : 0);
}

bool is_told(const GuardHistory& guard, const GuardEvent& news) {
  return std::ranges::any_of(guard.events, [&](const GuardEvent& event) {
    // A run that is confined to its own cards numbers them differently.
    return event.fault == news.fault && (!event.node || !news.node || event.node == news.node);
  });
}

}  // namespace

void move_faults(NodeSamples& node, const std::string& name, const Job& job, GuardHistory& guard) {
  if (!node.gauges.contains(kFaultGauge)) return;
  const auto codes = std::move(node.gauges[kFaultGauge]);
  auto ages = std::move(node.gauges[kFaultAgeGauge]);
  node.gauges.erase(kFaultGauge);
  node.gauges.erase(kFaultAgeGauge);
  const GuardHistory of_runs = guard;
  for (const auto& [gpu, track] : codes) {
    std::set<double> seen;
    for (const auto& [time, code] : track.readings) {
      const auto age = age_at(ages[gpu], time);
      const Time happened = time - age.value_or(Duration{});
      if (!code || !(std::abs(*code) < 1e6) || !job.span.contains(happened) ||
          !seen.insert(*code).second)
        continue;
      const GuardEvent event{.time = age ? happened : job.span.start,
                             .kind = GuardEventKind::gpu_fault,
                             .node = job.nodes.size() > 1 ? std::optional(name) : std::nullopt,
                             .gpu = gpu,
                             .fault = GpuFault{static_cast<int>(*code)}};
      if (!is_told(of_runs, event)) guard.events.push_back(event);
    }
  }
  std::ranges::stable_sort(guard.events, {}, &GuardEvent::time);
}

}  // namespace jobwarden
