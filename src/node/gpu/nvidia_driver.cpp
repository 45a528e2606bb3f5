#include "node/gpu/nvidia_driver.hpp"

#include <algorithm>
#include <map>

#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "node/gpu/nvidia_smi.hpp"

namespace jobwarden {
namespace {

/// Some drivers give the margin only through nvidia-smi.
bool lacks_its_only_limit(const Gpu& gpu, const GpuReading& reading) {
  return gpu.slowdown_margin_c && !gpu.slowdown_c && !reading.slowdown_c;
}

/// Reads the cards that have no temperature or limit yet, all at once, so that a hung one delays no
/// other.
void read_the_rest(const std::vector<Gpu>& gpus, std::vector<GpuReading>& readings) {
  std::map<std::size_t, std::future<GpuReading>> pending;
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    if (!readings[at].core_c || lacks_its_only_limit(gpus[at], readings[at]))
      pending[at] = in_background([gpu = gpus[at]] { return nvidia_smi::read(gpu); });
  }
  for (auto& [at, future] : pending) {
    GpuReading second = future.get();
    if (readings[at].core_c) {
      readings[at].slowdown_c = std::move(second.slowdown_c);
    } else if (second.core_c) {
      readings[at] = std::move(second);
    } else if (std::string& reason = readings[at].core_c.error().message;
               reason != second.core_c.error().message) {
      reason += "; " + second.core_c.error().message;
    }
  }
}

}  // namespace

template <class Work>
auto NvidiaDriver::ask_nvml(const Work& work, Duration limit)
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

template <class Work>
std::invoke_result_t<Work, Nvml&> NvidiaDriver::ask_if_trusted(const Work& work) {
  if (distrusts_nvml()) return {};
  return ask_nvml(work, patience_.read_limit).value_or(std::invoke_result_t<Work, Nvml&>());
}

bool NvidiaDriver::distrusts_nvml() const { return monotonic_now() < patience_.distrust_until; }

Result<std::vector<Gpu>> NvidiaDriver::list() {
  if (distrusts_nvml()) {
    if (auto listed = nvidia_smi::list(); listed && !listed->empty()) return listed;
  }
  auto by_nvml = ask_nvml([](Nvml& nvml) { return nvml.list(); }, patience_.start_limit)
                     .and_then([](auto listed) { return listed; });
  if (by_nvml && !by_nvml->empty()) return by_nvml;
  auto by_program = nvidia_smi::list();
  if (by_program && !by_program->empty()) return by_program;
  return by_nvml ? by_program : by_nvml;
}

Result<PowerLimit> NvidiaDriver::power_limit(const Gpu& gpu) {
  return ask_nvml([gpu](Nvml& nvml) { return nvml.power_limit(gpu); }, patience_.start_limit)
      .and_then([](auto limit) { return limit; });
}

Result<void> NvidiaDriver::set_power_limit(const Gpu& gpu, double watts) {
  return ask_nvml([gpu, watts](Nvml& nvml) { return nvml.set_power_limit(gpu, watts); },
                  patience_.start_limit)
      .and_then([](auto done) { return done; });
}

void NvidiaDriver::release() {
  if (nvml_thread_)
    std::ignore = ask_nvml([](Nvml& nvml) { return nvml.release(); }, patience_.read_limit);
}

std::vector<GpuReading> NvidiaDriver::read_through_nvml(const std::vector<Gpu>& gpus,
                                                        bool all_figures) {
  std::vector<GpuReading> readings;
  // One call a card, so that those before a hung one still count.
  for (const Gpu& gpu : gpus) {
    const auto reading =
        ask_nvml([gpu, all_figures](Nvml& nvml) { return nvml.read(gpu, all_figures); },
                 patience_.read_limit);
    readings.push_back(reading ? *reading : GpuReading{.core_c = tl::unexpected(reading.error())});
  }
  return readings;
}

std::vector<GpuReading> NvidiaDriver::read(const std::vector<Gpu>& gpus, bool all_figures) {
  std::vector<GpuReading> readings(gpus.size());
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

std::vector<GpuProcess> NvidiaDriver::processes(const std::vector<Gpu>& gpus) {
  return ask_if_trusted([gpus](Nvml& nvml) {
    std::vector<GpuProcess> found;
    for (const Gpu& gpu : gpus) std::ranges::move(nvml.processes(gpu), std::back_inserter(found));
    return found;
  });
}

GpuActivity NvidiaDriver::read_activity(const Gpu& gpu) {
  return ask_if_trusted([gpu](Nvml& nvml) { return nvml.read_activity(gpu); });
}

GpuHealth NvidiaDriver::health(const Gpu& gpu) {
  return ask_if_trusted([gpu](Nvml& nvml) { return nvml.health(gpu); });
}

std::vector<CardFault> NvidiaDriver::take_xids(const std::vector<Gpu>& gpus) {
  return ask_if_trusted([gpus](Nvml& nvml) { return nvml.take_xids(gpus); });
}

}  // namespace jobwarden
