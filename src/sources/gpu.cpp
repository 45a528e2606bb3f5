#include "sources/gpu.hpp"

#include <array>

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

}  // namespace

void add_gpu_reading(Round& round, const Gpu& gpu, const GpuReading& reading) {
  for (const auto& [name, field] : kGauges)
    round.add_gauge(name, std::to_string(gpu.index), reading.*field);
}

void add_no_gpu(Round& round, const std::string& reason) {
  for (const auto& [name, field] : kGauges) round.add_absence(name, {reason, ""});
}

}  // namespace jobwarden
