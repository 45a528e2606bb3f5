#include "analysis/import/cpu_sums.hpp"

#include <cmath>

#include "analysis/import/added_readings.hpp"

namespace jobwarden {

std::optional<double> cpus_in_sum(const FindSeries& find) {
  const auto total = [&](const std::string& name, Scope scope) {
    double sum = 0;
    if (const auto* tracks = find(name, scope)) {
      for (const auto& [id, track] : *tracks) sum += mean_of_readings(track);
    }
    return sum;
  };
  const double stated = total("num_cpus", Scope::node);
  if (find("cpu_idle", Scope::node) != nullptr && find("cpu_user", Scope::node) != nullptr) {
    // The states of each CPU add up to 100.
    double percent = 0;
    for (const char* state :
         {"user", "nice", "system", "idle", "iowait", "irq", "softirq", "steal"})
      percent += total(fmt::format("cpu_{}", state), Scope::node);
    if (percent < 150) return 1;
    return stated >= 1 ? stated : std::round(percent / 100);
  }
  for (const char* name : {"cpu_user", "cpu_system"}) {
    const auto* cpus = find(name, Scope::cpu);
    if (cpus == nullptr || find(name, Scope::node) == nullptr) continue;
    if (total(name, Scope::node) < 0.75 * total(name, Scope::cpu)) return 1;
    return stated >= 1 ? stated : static_cast<double>(cpus->size());
  }
  return stated >= 1 ? std::optional(stated) : std::nullopt;
}

void divide_by_cpus(GaugeTrack& track, double cpus) {
  for (auto& [time, value] : track.readings) {
    if (!value) continue;
    *value /= cpus;
    // The collector divides ticks by its own clock's time, so a busy CPU may show a little more.
    if (*value > 100 && *value < 105) value = 100;
  }
}

}  // namespace jobwarden
