#include "node/gpu/jetson.hpp"

#include "base/core/text.hpp"

namespace jobwarden::jetson {

std::optional<Gpu> find(const Path& sysroot, bool has_driver) {
  for (const Path& zone : entries_of(sysroot / "sys/class/thermal")) {
    const std::string type = read_value(zone / "type");
    if (type != "GPU-therm" && type != "gpu-thermal") continue;
    if (has_driver || type == "GPU-therm" ||
        read_value(sysroot / "proc/device-tree/compatible").find("nvidia,") != std::string::npos) {
      return Gpu{.name = "Jetson GPU", .thermal_zone = zone, .kind = GpuKind::jetson};
    }
  }
  return std::nullopt;
}

GpuReading read(const Path& sysroot, const Gpu& gpu) {
  const Path file = Path(gpu.thermal_zone) / "temp";
  const auto core_c = read_file(file).and_then([&](const std::string& text) -> Result<double> {
    const auto millidegrees = parse_number<double>(trim(text));
    if (!millidegrees) return because("{} holds {}", file.string(), excerpt(trim(text)));
    return plausible_temperature(*millidegrees / 1000);
  });
  if (core_c) return {.core_c = core_c};
  // The zone is powered down with an idle GPU.
  for (const char* device : {"sys/devices/platform/gpu.0", "sys/devices/gpu.0"}) {
    if (auto asleep = reading_if_asleep(sysroot / device)) return *std::move(asleep);
  }
  return {.core_c = core_c};
}

}  // namespace jobwarden::jetson
