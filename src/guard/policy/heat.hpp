#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "guard/policy/guard_options.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// The thresholds in force for one card.
struct Limits {
  double pause_c = 0;
  double resume_c = 0;
  std::optional<double> critical_c;
  std::optional<double> memory_pause_c;
  std::optional<double> junction_pause_c;
};

Limits limits_for(const Thresholds& thresholds, const Gpu& gpu = {});

/// Fails if the thresholds contradict each other.
Result<void> check_thresholds(const Thresholds& thresholds);

/// What is allowed but probably not meant, for these cards.
std::vector<std::string> threshold_warnings(const Thresholds& thresholds,
                                            const std::vector<Gpu>& gpus);

/// In rising order. `warm` is between resume and pause.
enum class Heat : std::uint8_t { unknown, cool, warm, hot, critical };

enum class Sensor : std::uint8_t { core, memory, junction };
inline constexpr auto sensor_name = name_values<Sensor>("core", "memory", "junction");

struct GpuHeat {
  int gpu = 0;
  Heat heat = Heat::unknown;
  std::optional<double> temp_c;  ///< That of the sensor that decided; none while asleep.
  std::string text;              ///< "GPU 0 is at 91 °C", or why that is not known.
  double resume_c = 0;           ///< Below this, that temperature is cool.
  Sensor sensor = Sensor::core;
  /// What it has reached, if it is hot or critical. Otherwise what it is to fall below.
  double threshold_c = 0;
  /// How far the sensor that is nearest to its pause threshold is below it.
  std::optional<double> headroom_c;

  /// Of cool ones, that which is nearest to its threshold is the one that the job waited for.
  auto rank() const { return std::pair(heat, temp_c.value_or(-HUGE_VAL) - resume_c); }
};

GpuHeat judge(const probe::GpuTemperature& reading, const Thresholds& thresholds);

}  // namespace jobwarden
