#include "guard/supervisor/guard_words.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {

Limits lowest_limits(const std::vector<Gpu>& gpus, const GuardOptions& options) {
  Limits lowest = limits_for(options.thresholds, gpus.front());
  for (const Gpu& gpu : gpus)
    lowest = std::ranges::min(lowest, limits_for(options.thresholds, gpu), {}, &Limits::pause_c);
  return lowest;
}

std::string listed_indices(const std::vector<Gpu>& gpus) {
  std::vector<std::string> indices;
  indices.reserve(gpus.size());
  for (const Gpu& gpu : gpus) indices.push_back(std::to_string(gpu.index));
  return join(indices, ",");
}

std::string describe_guard(const std::vector<Gpu>& gpus, const GuardOptions& options) {
  const bool by_margin =
      !options.thresholds.pause_c &&
      std::ranges::any_of(gpus, [](const Gpu& gpu) { return gpu.slowdown_margin_c.has_value(); });
  const Limits lowest = lowest_limits(gpus, options);
  return fmt::format(
      "guarding {}: pause at {:g} °C, resume below {:g} °C{}{}",
      options.simulation ? "with SIMULATED temperatures" : "GPU " + listed_indices(gpus),
      lowest.pause_c, lowest.resume_c, by_margin ? " (these follow the card's margin)" : "",
      lowest.critical_c ? fmt::format(", critical at {:g} °C", *lowest.critical_c) : "");
}

}  // namespace jobwarden
