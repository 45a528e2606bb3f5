#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/os/files.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

/// Which GpuDriver reads a card.
enum class GpuKind : std::uint8_t { nvidia, amd, jetson, simulated };

struct Gpu {
  int index = 0;  ///< NVML's, or the number of an AMD card.
  std::string uuid;
  std::string name;
  std::vector<std::string> mig_uuids;
  std::optional<double> slowdown_c;
  std::optional<double> memory_limit_c;
  std::optional<double> junction_limit_c;
  /// Newer NVIDIA cards give a margin instead of limits, and slow down when it falls to this.
  std::optional<double> slowdown_margin_c;
  /// The MIG instances whose memory is read. Without them, it is the whole card's.
  std::optional<std::vector<std::string>> own_instances;
  std::string thermal_zone;  ///< A Jetson's folder in sysfs, which is then the only sensor.
  std::string amd_device;    ///< An AMD card's folder in sysfs.
  std::string first_die;     ///< Of an MI250, the folder of the die that gives both dies' power.
  /// ROCm's numbers for an AMD card, if known: none if we may not use it, several if it is split.
  std::optional<std::vector<std::size_t>> rocm_positions;
  GpuKind kind = GpuKind::nvidia;
  std::vector<std::string> kfd_ids;  ///< The kernel's numbers for an AMD card's partitions.

  void serialize(auto& archive) {
    archive(kfd_ids, kind, index, uuid, name, mig_uuids, slowdown_c, memory_limit_c,
            junction_limit_c, slowdown_margin_c, own_instances, thermal_zone, amd_device, first_die,
            rocm_positions);
  }
};

struct PowerLimit {
  double lowest_w = 0;  ///< That the card takes.
  double present_w = 0;
};

inline tl::unexpected<Error> not_reported() { return because("the GPU does not report it"); }

struct GpuReading {
  Result<double> core_c = not_reported();
  Result<double> memory_c = not_reported();
  Result<double> utilization_percent = not_reported();
  Result<double> power_w = not_reported();
  Result<double> memory_used_bytes = not_reported();
  Result<double> throttled_percent = not_reported();
  Result<double> junction_c = not_reported();  ///< Beside a core sensor.
  Result<double> slowdown_c = not_reported();  ///< What the card's margin implies at this moment.
  bool asleep = false;                         ///< Powered down, and so cool without a figure.
  Result<double> memory_total_bytes = not_reported();
  Result<double> power_limit_w = not_reported();
  Result<double> power_throttled_percent = not_reported();
  Result<double> sm_clock_hz = not_reported();
  Result<double> memory_clock_hz = not_reported();
};

/// NVML refreshes its counters ten times a second.
inline constexpr Duration kShortestActivity = std::chrono::milliseconds(110);

/// What a card's units did since they were last read. Traffic is in bytes a second.
struct GpuActivity {
  Result<double> sm_percent = not_reported();
  Result<double> tensor_percent = not_reported();
  Result<double> fp64_percent = not_reported();
  Result<double> memory_percent = not_reported();
  Result<double> pcie_received = not_reported();
  Result<double> pcie_sent = not_reported();
  Result<double> nvlink_received = not_reported();
  Result<double> nvlink_sent = not_reported();
  bool comes_later = false;  ///< There is no figure yet, but will be after kShortestActivity.
};

/// For a device whose sensor fails: its reading if that is because it is powered down.
std::optional<GpuReading> reading_if_asleep(const Path& device);

/// Sets `slowdown_c` from the margin that was read with the core's temperature.
void apply_margin(const Gpu& gpu, const Result<double>& margin_c, GpuReading& reading);

/// The card with the slowdown temperature that holds at this reading.
Gpu with_present_limits(Gpu gpu, const GpuReading& reading);

void add_gpu_reading(Round& round, const Gpu& gpu, const GpuReading& reading);
void add_gpu_activity(Round& round, const Gpu& gpu, const GpuActivity& activity);
void add_no_gpu(Round& round, const std::string& reason);

/// Failed sensors have reported 0, -256 and 511.
inline Result<double> plausible_temperature(double celsius) {
  if (celsius > 0 && celsius < 150) return celsius;
  return because("the sensor reads {:g} °C", celsius);
}

/// Newer cards give their limits as margins, such as -2, which are no temperatures.
inline std::optional<double> absolute_limit(double celsius) {
  return celsius >= 70 && celsius < 150 ? std::optional(celsius) : std::nullopt;
}

}  // namespace jobwarden
