#include "guard/policy/heat.hpp"

#include <algorithm>
#include <tuple>

namespace jobwarden {
namespace {

constexpr double kDefaultPauseC = 90;
constexpr double kDefaultResumeC = 80;
constexpr double kBelowSlowdownC = 2;
constexpr double kHysteresisC = 10;

/// `gap` below the pause threshold, and always above 0.
double below(double pause_c, double gap) { return pause_c > gap ? pause_c - gap : pause_c / 2; }

GpuHeat judge_sensor(int gpu, Sensor sensor, double celsius, const Limits& limits) {
  const std::string part =
      sensor == Sensor::core ? "" : fmt::format("the {} of ", sensor_name(sensor));
  GpuHeat verdict{.gpu = gpu,
                  .heat = celsius >= limits.resume_c ? Heat::warm : Heat::cool,
                  .temp_c = celsius,
                  .text = fmt::format("{}GPU {} is at {:g} °C", part, gpu, celsius),
                  .resume_c = limits.resume_c,
                  .sensor = sensor,
                  .threshold_c = limits.resume_c,
                  .headroom_c = limits.pause_c - celsius};
  if (limits.critical_c && celsius >= *limits.critical_c) {
    verdict.heat = Heat::critical;
    verdict.threshold_c = *limits.critical_c;
  } else if (celsius >= limits.pause_c) {
    verdict.heat = Heat::hot;
    verdict.threshold_c = limits.pause_c;
  }
  return verdict;
}

}  // namespace

Limits limits_for(const Thresholds& thresholds, const Gpu& gpu) {
  const double cards_pause =
      gpu.slowdown_c ? std::min(kDefaultPauseC, *gpu.slowdown_c - kBelowSlowdownC) : kDefaultPauseC;
  const double pause = thresholds.pause_c.value_or(cards_pause);
  // A card's own limit can bring the pause down to or below the user's resume threshold.
  const double resume = thresholds.resume_c && *thresholds.resume_c < pause
                            ? *thresholds.resume_c
                            : std::min(kDefaultResumeC, below(pause, kHysteresisC));
  return {
      pause, resume, thresholds.critical_c,
      thresholds.memory_pause_c ? thresholds.memory_pause_c : gpu.memory_limit_c,
      gpu.junction_limit_c ? std::optional(*gpu.junction_limit_c - kBelowSlowdownC) : std::nullopt};
}

Result<void> check_thresholds(const Thresholds& thresholds) {
  const double pause = thresholds.pause_c.value_or(kDefaultPauseC);
  if (thresholds.resume_c && *thresholds.resume_c >= pause) {
    return because("the resume threshold ({:g} °C) must be below the pause threshold ({:g} °C)",
                   *thresholds.resume_c, pause);
  }
  return {};
}

std::vector<std::string> threshold_warnings(const Thresholds& thresholds,
                                            const std::vector<Gpu>& gpus) {
  std::vector<std::string> warnings;
  for (const Gpu& gpu : gpus) {
    const Limits limits = limits_for(thresholds, gpu);
    if (limits.critical_c && *limits.critical_c <= limits.pause_c) {
      warnings.push_back(fmt::format(
          "the critical threshold ({:g} °C) is not above the pause threshold ({:g} °C), so the job "
          "will never pause first",
          *limits.critical_c, limits.pause_c));
    }
    if (gpu.slowdown_c && limits.pause_c >= *gpu.slowdown_c) {
      warnings.push_back(
          fmt::format("the pause threshold ({:g} °C) is at or above the slowdown temperature of "
                      "the {} ({:g} °C)",
                      limits.pause_c, gpu.name, *gpu.slowdown_c));
    }
  }
  return warnings;
}

GpuHeat judge(const probe::GpuTemperature& reading, const Thresholds& thresholds) {
  const int index = reading.gpu.index;
  if (reading.asleep) {
    return {.gpu = index, .heat = Heat::cool, .text = fmt::format("GPU {} is asleep", index)};
  }
  if (!reading.core_c) {
    return {.gpu = index, .text = fmt::format("GPU {}: {}", index, reading.problem)};
  }
  const Limits limits = limits_for(thresholds, reading.gpu);
  GpuHeat verdict = judge_sensor(index, Sensor::core, *reading.core_c, limits);
  for (const auto& [sensor, celsius, pause_c] :
       {std::tuple(Sensor::memory, reading.memory_c, limits.memory_pause_c),
        std::tuple(Sensor::junction, reading.junction_c, limits.junction_pause_c)}) {
    if (!celsius || !pause_c) continue;
    const double resume_c = below(*pause_c, limits.pause_c - limits.resume_c);
    GpuHeat part = judge_sensor(index, sensor, *celsius, {*pause_c, resume_c});
    const auto headroom_c = std::min(part.headroom_c, verdict.headroom_c);
    if (part.rank() > verdict.rank()) verdict = std::move(part);
    verdict.headroom_c = headroom_c;
  }
  return verdict;
}

}  // namespace jobwarden
