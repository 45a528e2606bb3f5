#include "node/gpu/amdgpu.hpp"

#include <fcntl.h>

#include <algorithm>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "node/gpu/rocm_order.hpp"

namespace jobwarden::amdgpu {
namespace {

Result<double> number_in_file(const Path& file, double divisor = 1) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored)) return not_reported();
  return read_file(file).and_then([&](const std::string& text) -> Result<double> {
    if (const auto number = parse_number<double>(trim(text))) return *number / divisor;
    return because("{} holds {}", file.string(), excerpt(trim(text)));
  });
}

/// The folder of sensors, and each sensor's files without their ending.
struct Sensors {
  Path folder;
  std::string core;
  std::string memory;
  std::string junction;
};

Sensors sensors_of(const Path& device) {
  Sensors sensors;
  for (const Path& folder : entries_of(device / "hwmon")) {
    for (const Path& file : entries_of(folder)) {
      if (!file.filename().native().starts_with("temp") || !file.native().ends_with("_input"))
        continue;
      const std::string stem = file.native().substr(0, file.native().rfind('_'));
      const std::string label = read_value(stem + "_label");
      sensors.folder = folder;
      if (label == "mem") {
        sensors.memory = stem;
      } else if (label == "junction") {
        sensors.junction = stem;
      } else if (label == "edge" || sensors.core.empty()) {
        sensors.core = stem;
      }
    }
  }
  // Without an edge sensor, as on the MI300, the junction stands for the core.
  if (sensors.core.empty()) std::swap(sensors.core, sensors.junction);
  return sensors;
}

Result<double> celsius(const std::string& sensor, const char* ending) {
  if (sensor.empty()) return not_reported();
  return number_in_file(sensor + ending, 1000).and_then(plausible_temperature);
}

std::optional<double> limit_of(const std::string& sensor) {
  return absolute_limit(celsius(sensor, "_crit").value_or(0));
}

Result<double> watts(const Sensors& sensors) {
  if (sensors.folder.empty()) return not_reported();
  auto power = number_in_file(sensors.folder / "power1_average", 1e6);
  if (!power) power = number_in_file(sensors.folder / "power1_input", 1e6);
  return power == 0.0 ? not_reported() : power;
}

bool is_mi250(const Gpu& gpu) {
  const std::string chip = read_value(Path(gpu.amd_device) / "device");
  return chip == "0x7408" || chip == "0x740c" || gpu.name.find("MI250") != std::string::npos;
}

/// The second die follows the first, and has 0 W or, on later kernels, no such file.
void pair_dies(std::vector<Gpu>& gpus) {
  const auto has_power = [](const Gpu& gpu) {
    return watts(sensors_of(gpu.amd_device)).has_value();
  };
  for (std::size_t at = 1; at < gpus.size(); ++at) {
    Gpu& first = gpus[at - 1];
    Gpu& second = gpus[at];
    if (is_mi250(first) && is_mi250(second) && has_power(first) && !has_power(second))
      first.first_die = second.first_die = first.amd_device;
  }
}

}  // namespace

std::vector<Gpu> list(const Path& sysroot) {
  std::vector<Gpu> gpus;
  for (const Path& card : entries_of(sysroot / "sys/class/drm")) {
    const std::string name = card.filename();
    const auto index = name.starts_with("card") ? parse_number<int>(name.substr(4)) : std::nullopt;
    if (!index) continue;
    const Path device = card / "device";
    const Sensors sensors = sensors_of(device);
    const std::string vendor = read_value(device / "vendor");
    const std::string driver = read_value(sensors.folder / "name");
    if (sensors.core.empty() || (!vendor.empty() && vendor != "0x1002") ||
        (!driver.empty() && driver != "amdgpu")) {
      continue;
    }
    const std::string product = read_value(device / "product_name");
    const std::string unique_id = read_value(device / "unique_id");
    gpus.push_back({.index = *index,
                    .uuid = unique_id.empty() ? "" : "GPU-" + unique_id,
                    .name = product.empty() ? "AMD GPU" : product,
                    .slowdown_c = limit_of(sensors.core),
                    .memory_limit_c = limit_of(sensors.memory),
                    .junction_limit_c = limit_of(sensors.junction),
                    .amd_device = device,
                    .kind = GpuKind::amd});
  }
  std::ranges::sort(gpus, {}, &Gpu::index);
  pair_dies(gpus);
  number_as_rocm(sysroot, gpus);
  return gpus;
}

GpuReading read(const Gpu& gpu) {
  const Path device = gpu.amd_device;
  const Sensors sensors = sensors_of(device);
  if (sensors.core.empty()) return {.core_c = because("{} has no sensor any more", gpu.amd_device)};
  const auto core_c = celsius(sensors.core, "_input");
  if (auto asleep = core_c ? std::nullopt : reading_if_asleep(device)) return *std::move(asleep);
  return {.core_c = core_c,
          .memory_c = celsius(sensors.memory, "_input"),
          .utilization_percent = number_in_file(device / "gpu_busy_percent"),
          .power_w = gpu.first_die.empty() ? watts(sensors)
                                           : watts(sensors_of(gpu.first_die)).map([](double both) {
                                               return both / 2;
                                             }),
          .memory_used_bytes = number_in_file(device / "mem_info_vram_used"),
          .junction_c = celsius(sensors.junction, "_input"),
          .memory_total_bytes = number_in_file(device / "mem_info_vram_total")};
}

}  // namespace jobwarden::amdgpu

namespace jobwarden {

std::vector<pid_t> AmdDriver::users(const Gpu& gpu) {
  const Path folder = sysroot_ / "sys/class/kfd/kfd/proc";
  std::vector<pid_t> pids = numbered_entries(folder);
  std::erase_if(pids, [&](pid_t pid) {
    return std::ranges::none_of(gpu.kfd_ids, [&](const std::string& id) {
      return read_count(folder / std::to_string(pid) / ("vram_" + id)).value_or(0) > 0;
    });
  });
  return pids;
}

Result<PowerLimit> AmdDriver::power_limit(const Gpu& gpu) {
  if (!gpu.first_die.empty()) return because("its two dies share one limit");
  const Path folder = amdgpu::sensors_of(gpu.amd_device).folder;
  return amdgpu::number_in_file(folder / "power1_cap", 1e6).map([&](double present_w) {
    return PowerLimit{amdgpu::number_in_file(folder / "power1_cap_min", 1e6).value_or(0),
                      present_w};
  });
}

Result<void> AmdDriver::set_power_limit(const Gpu& gpu, double watts) {
  const Path path = amdgpu::sensors_of(gpu.amd_device).folder / "power1_cap";
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
  if (!file) {
    const auto kind = errno == EACCES ? ErrorKind::refused : ErrorKind::broken;
    return because(kind, "{}: {}", path.string(), error_text());
  }
  return write_all(file.get(), fmt::format("{:.0f}\n", watts * 1e6));
}

}  // namespace jobwarden
