#pragma once

#include <map>
#include <memory>

#include "node/gpu/gpu_driver.hpp"
#include "node/gpu/nvidia_driver.hpp"
#include "node/gpu/simulation.hpp"

namespace jobwarden {

/// Finds the kind of GPU that the machine has, and passes each call on to that kind's driver.
class GpuSensors final : public GpuDriver {
 public:
  struct Options {
    std::string sysroot = "/";
    NvmlPatience nvml;
    std::optional<Simulation> simulation;  ///< It hides the real cards.
    Duration simulation_start{};           ///< On the monotonic clock.

    void serialize(auto& archive) { archive(sysroot, nvml, simulation, simulation_start); }
  };

  explicit GpuSensors(const Options& options);

  Result<std::vector<Gpu>> list() override;
  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool all_figures) override;
  std::vector<GpuProcess> processes(const std::vector<Gpu>& gpus) override;
  GpuActivity read_activity(const Gpu& gpu) override { return driver(gpu.kind).read_activity(gpu); }
  GpuHealth health(const Gpu& gpu) override { return driver(gpu.kind).health(gpu); }
  std::vector<CardFault> take_xids(const std::vector<Gpu>& gpus) override;
  std::vector<pid_t> users(const Gpu& gpu) override { return driver(gpu.kind).users(gpu); }
  Result<PowerLimit> power_limit(const Gpu& gpu) override {
    return driver(gpu.kind).power_limit(gpu);
  }
  Result<void> set_power_limit(const Gpu& gpu, double watts) override {
    return driver(gpu.kind).set_power_limit(gpu, watts);
  }
  void release() override;

  /// For a caller that has not read them before, and so has to wait a moment for their activity.
  std::vector<GpuReading> sample_once(const std::vector<Gpu>& gpus, Round& round);

 private:
  GpuDriver& driver(GpuKind kind) { return *drivers_.at(kind); }

  Path sysroot_;
  std::map<GpuKind, std::unique_ptr<GpuDriver>> drivers_;
};

}  // namespace jobwarden
