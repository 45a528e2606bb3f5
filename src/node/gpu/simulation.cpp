#include "node/gpu/simulation.hpp"

#include <cmath>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {

Result<Simulation> Simulation::parse(std::string_view text) {
  Simulation simulation;
  for (const auto step : split(text, ',')) {
    const auto sides = split(step, ':');
    const double second = parse_number<double>(trim(sides.front())).value_or(NAN);
    const double celsius = parse_number<double>(trim(sides.back())).value_or(NAN);
    if (sides.size() != 2 || !std::isfinite(celsius) || !std::isfinite(second) || second < 0 ||
        second > kLongestSeconds) {
      return because("expected second:°C pairs such as 0:60,3:92, found {}", excerpt(step));
    }
    if (!simulation.steps.empty() && from_seconds(second) <= simulation.steps.back().first) {
      return because("the seconds must rise, but do not at {}", excerpt(step));
    }
    simulation.steps.emplace_back(from_seconds(second), celsius);
  }
  return simulation;
}

double Simulation::celsius_at(Duration elapsed) const {
  double celsius = steps.front().second;
  for (const auto& [from, value] : steps) {
    if (from <= elapsed) celsius = value;
  }
  return celsius;
}

Result<std::vector<Gpu>> SimulatedDriver::list() {
  return std::vector<Gpu>{{.name = "simulated", .kind = GpuKind::simulated}};
}

std::vector<GpuReading> SimulatedDriver::read(const std::vector<Gpu>& /*gpus*/,
                                              bool /*all_figures*/) {
  return {{.core_c = plausible_temperature(simulation_.celsius_at(monotonic_now() - start_))}};
}

}  // namespace jobwarden
