#include "node/gpu/gpu.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace jobwarden {
namespace {

constexpr auto kGauges = std::to_array<std::pair<const char*, Result<double> GpuReading::*>>({
    {"gpu_temperature", &GpuReading::core_c},
    {"gpu_memory_temperature", &GpuReading::memory_c},
    {"gpu_utilization", &GpuReading::utilization_percent},
    {"gpu_power", &GpuReading::power_w},
    {"gpu_memory_used", &GpuReading::memory_used_bytes},
    {"gpu_thermal_throttle", &GpuReading::throttled_percent},
});

// A job without a GPU is not told that it lacks each of these too.
constexpr auto kDetails = std::to_array<std::pair<const char*, Result<double> GpuReading::*>>({
    {"gpu_memory_total", &GpuReading::memory_total_bytes},
    {"gpu_power_limit", &GpuReading::power_limit_w},
    {"gpu_power_throttle", &GpuReading::power_throttled_percent},
    {"gpu_sm_clock", &GpuReading::sm_clock_hz},
    {"gpu_memory_clock", &GpuReading::memory_clock_hz},
});

constexpr auto kActivities = std::to_array<std::pair<const char*, Result<double> GpuActivity::*>>({
    {"gpu_sm_activity", &GpuActivity::sm_percent},
    {"gpu_tensor_activity", &GpuActivity::tensor_percent},
    {"gpu_fp64_activity", &GpuActivity::fp64_percent},
    {"gpu_memory_activity", &GpuActivity::memory_percent},
    {"gpu_pcie_rcv", &GpuActivity::pcie_received},
    {"gpu_pcie_xmit", &GpuActivity::pcie_sent},
    {"gpu_nvlink_rcv", &GpuActivity::nvlink_received},
    {"gpu_nvlink_xmit", &GpuActivity::nvlink_sent},
});

}  // namespace

std::optional<GpuReading> reading_if_asleep(const Path& device) {
  const std::string status = read_value(device / "power/runtime_status");
  if (status != "suspended" && status != "suspending" && status != "resuming") return std::nullopt;
  GpuReading reading{.asleep = true};
  for (const auto& [name, field] : kGauges) reading.*field = because("the GPU is asleep");
  return reading;
}

void apply_margin(const Gpu& gpu, const Result<double>& margin_c, GpuReading& reading) {
  constexpr double kWidestMarginC = 150;
  if (reading.core_c && gpu.slowdown_margin_c && margin_c && std::abs(*margin_c) < kWidestMarginC)
    reading.slowdown_c = *reading.core_c + *margin_c - *gpu.slowdown_margin_c;
}

Gpu with_present_limits(Gpu gpu, const GpuReading& reading) {
  if (reading.slowdown_c)
    gpu.slowdown_c = std::min(*reading.slowdown_c, gpu.slowdown_c.value_or(*reading.slowdown_c));
  return gpu;
}

void add_gpu_reading(Round& round, const Gpu& gpu, const GpuReading& reading) {
  for (const auto& [name, field] : kGauges)
    round.add_gauge(name, std::to_string(gpu.index), reading.*field);
  for (const auto& [name, field] : kDetails)
    round.add_gauge(name, std::to_string(gpu.index), reading.*field);
  if (!reading.power_w) return;
  if (!gpu.first_die.empty())
    round.add_note("an MI250 measures the power of its two dies together, so each is given half");
  if (gpu.own_instances)
    round.add_note("a GPU is split by MIG, so its power and energy include its other instances");
}

void add_gpu_activity(Round& round, const Gpu& gpu, const GpuActivity& activity) {
  for (const auto& [name, field] : kActivities)
    round.add_gauge(name, std::to_string(gpu.index), activity.*field);
}

void add_no_gpu(Round& round, const std::string& reason) {
  for (const auto& [name, field] : kGauges) round.add_absence(name, {reason, ""});
}

}  // namespace jobwarden
