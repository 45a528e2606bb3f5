#include "node/gpu/gpu_sensors.hpp"

#include <thread>

#include "node/gpu/amdgpu.hpp"
#include "node/gpu/jetson.hpp"

namespace jobwarden {

GpuSensors::GpuSensors(const Options& options) : sysroot_(options.sysroot) {
  drivers_[GpuKind::nvidia] = std::make_unique<NvidiaDriver>(options.nvml);
  drivers_[GpuKind::amd] = std::make_unique<AmdDriver>(sysroot_);
  drivers_[GpuKind::jetson] = std::make_unique<JetsonDriver>(sysroot_);
  if (options.simulation) {
    drivers_[GpuKind::simulated] =
        std::make_unique<SimulatedDriver>(*options.simulation, options.simulation_start);
  }
}

Result<std::vector<Gpu>> GpuSensors::list() {
  if (drivers_.contains(GpuKind::simulated)) return driver(GpuKind::simulated).list();
  auto gpus = driver(GpuKind::nvidia).list();
  if (gpus && gpus->size() > 1) return gpus;
  if (gpus && gpus->empty()) {
    auto on_board = driver(GpuKind::jetson).list();
    return on_board && !on_board->empty() ? on_board : driver(GpuKind::amd).list();
  }
  // NVIDIA's software speaks of one GPU, which may be a Jetson's that it cannot read.
  auto on_chip = jetson::find(sysroot_, true);
  // Decided once, so that the zone never stands in for a plugged-in card that fails later.
  if (!on_chip || (gpus && read(*gpus, false).front().core_c)) return gpus;
  if (gpus) {
    on_chip->uuid = gpus->front().uuid;
    if (!gpus->front().name.empty()) on_chip->name = gpus->front().name;
  }
  return std::vector{*on_chip};
}

std::vector<GpuReading> GpuSensors::read(const std::vector<Gpu>& gpus, bool all_figures) {
  if (gpus.empty()) return {};
  return driver(gpus.front().kind).read(gpus, all_figures);
}

std::vector<GpuProcess> GpuSensors::processes(const std::vector<Gpu>& gpus) {
  if (gpus.empty()) return {};
  return driver(gpus.front().kind).processes(gpus);
}

std::vector<CardFault> GpuSensors::take_xids(const std::vector<Gpu>& gpus) {
  if (gpus.empty()) return {};
  return driver(gpus.front().kind).take_xids(gpus);
}

std::vector<GpuReading> GpuSensors::sample_once(const std::vector<Gpu>& gpus, Round& round) {
  std::vector<GpuReading> readings = read(gpus, true);
  bool must_wait = false;
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    add_gpu_reading(round, gpus[at], readings[at]);
    must_wait = read_activity(gpus[at]).comes_later || must_wait;
  }
  // Several of the driver's own samples, whose times it does not choose to suit ours.
  if (must_wait) std::this_thread::sleep_for(2 * kShortestActivity);
  for (const Gpu& gpu : gpus) add_gpu_activity(round, gpu, read_activity(gpu));
  return readings;
}

void GpuSensors::release() {
  for (const auto& [kind, one] : drivers_) one->release();
}

}  // namespace jobwarden
