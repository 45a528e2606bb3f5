#include "sources/gpu_sensors.hpp"

#include <algorithm>

#include "os/background.hpp"
#include "os/clock.hpp"
#include "sources/amdgpu.hpp"
#include "sources/nvidia_smi.hpp"

namespace jobwarden {
namespace {

bool is_amd(const std::vector<Gpu>& gpus) {
  return !gpus.empty() && !gpus.front().amd_device.empty();
}

/// Reads the cards that have no temperature yet, all at once, so that a hung one delays no other.
void read_the_rest(const std::vector<Gpu>& gpus, std::vector<GpuReading>& readings) {
  std::map<std::size_t, std::future<GpuReading>> pending;
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    if (!readings[at].core_c)
      pending[at] = in_background([gpu = gpus[at]] { return nvidia_smi::read(gpu); });
  }
  for (auto& [at, future] : pending) {
    GpuReading second = future.get();
    if (second.core_c) {
      readings[at] = std::move(second);
    } else if (std::string& reason = readings[at].core_c.error(); reason != second.core_c.error()) {
      reason += "; " + second.core_c.error();
    }
  }
}

}  // namespace

template <class Work>
auto GpuSensors::ask_nvml(const Work& work, Duration limit)
    -> Result<std::invoke_result_t<Work, Nvml&>> {
  // A call that hangs keeps the library to itself until it returns.
  if (!nvml_call_.valid() || ready_within(nvml_call_, Duration::zero())) {
    auto answer =
        std::make_shared<Result<std::invoke_result_t<Work, Nvml&>>>(because("NVML failed"));
    if (!nvml_thread_) nvml_thread_.emplace();
    nvml_call_ = nvml_thread_->start([nvml = nvml_, work, answer] { *answer = work(*nvml); });
    if (ready_within(nvml_call_, limit)) return std::move(*answer);
  }
  return because("NVML does not answer");
}

bool GpuSensors::distrusts_nvml() const { return monotonic_now() < options_.distrust_nvml_until; }

Result<std::vector<Gpu>> GpuSensors::list() {
  if (distrusts_nvml()) {
    if (auto listed = nvidia_smi::list(); listed && !listed->empty()) return listed;
  }
  auto by_nvml = ask_nvml([](Nvml& nvml) { return nvml.list(); }, options_.start_limit)
                     .and_then([](auto listed) { return listed; });
  if (by_nvml && !by_nvml->empty()) return by_nvml;
  auto by_program = nvidia_smi::list();
  if (by_program && !by_program->empty()) return by_program;
  if (!by_nvml) return by_nvml;
  if (!by_program) return by_program;
  return amdgpu::list(options_.sysroot);
}

std::vector<GpuReading> GpuSensors::read_through_nvml(const std::vector<Gpu>& gpus,
                                                      bool all_figures) {
  std::vector<GpuReading> readings;
  // One call a card, so that those before a hung one still count.
  for (const Gpu& gpu : gpus) {
    const auto reading =
        ask_nvml([gpu, all_figures](Nvml& nvml) { return nvml.read(gpu, all_figures); },
                 options_.read_limit);
    readings.push_back(reading ? *reading : GpuReading{.core_c = tl::unexpected(reading.error())});
  }
  return readings;
}

std::vector<GpuReading> GpuSensors::read(const std::vector<Gpu>& gpus, bool all_figures) {
  std::vector<GpuReading> readings(gpus.size());
  if (is_amd(gpus)) {
    std::ranges::transform(gpus, readings.begin(), amdgpu::read);
    return readings;
  }
  if (distrusts_nvml()) {
    read_the_rest(gpus, readings);
    const auto has_temperature = [](const GpuReading& reading) {
      return reading.core_c.has_value();
    };
    if (std::ranges::all_of(readings, has_temperature)) return readings;
  }
  readings = read_through_nvml(gpus, all_figures);
  read_the_rest(gpus, readings);
  return readings;
}

std::map<int, std::vector<pid_t>> GpuSensors::processes(const std::vector<Gpu>& gpus) {
  using ByIndex = std::map<int, std::vector<pid_t>>;
  if (is_amd(gpus) || distrusts_nvml()) return {};
  const auto list_all = [gpus](Nvml& nvml) {
    ByIndex found;
    for (const Gpu& gpu : gpus) found[gpu.index] = nvml.processes(gpu);
    return found;
  };
  return ask_nvml(list_all, options_.read_limit).value_or(ByIndex());
}

}  // namespace jobwarden
