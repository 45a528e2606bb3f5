#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "samples/round.hpp"

namespace jobwarden {

struct Gpu {
  int index = 0;  ///< NVML's, or the number of an AMD card.
  std::string uuid;
  std::string name;
  std::vector<std::string> mig_uuids;
  std::optional<double> slowdown_c;
  std::optional<double> memory_limit_c;
  std::string amd_device;  ///< An AMD card's folder in sysfs.

  void serialize(auto& archive) {
    archive(index, uuid, name, mig_uuids, slowdown_c, memory_limit_c, amd_device);
  }
};

inline tl::unexpected<std::string> not_reported() { return because("the GPU does not report it"); }

struct GpuReading {
  Result<double> core_c = not_reported();
  Result<double> memory_c = not_reported();
  Result<double> utilization_percent = not_reported();
  Result<double> power_w = not_reported();
  Result<double> memory_used_bytes = not_reported();
  Result<double> throttled_percent = not_reported();
};

void add_gpu_reading(Round& round, const Gpu& gpu, const GpuReading& reading);
void add_no_gpu(Round& round, const std::string& reason);

/// Failed sensors have reported 0, -256 and 511.
inline Result<double> plausible_temperature(double celsius) {
  if (celsius > 0 && celsius < 150) return celsius;
  return because("the sensor reads {:g} °C", celsius);
}

/// Newer cards give their limits as offsets, such as -2, which say nothing by themselves.
inline std::optional<double> absolute_limit(double celsius) {
  return celsius >= 70 && celsius < 150 ? std::optional(celsius) : std::nullopt;
}

}  // namespace jobwarden
