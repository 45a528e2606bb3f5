#pragma once

#include <algorithm>
#include <vector>

#include "base/os/files.hpp"
#include "node/gpu/gpu_driver.hpp"

/// AMD cards, through the kernel's hwmon files.
namespace jobwarden::amdgpu {

std::vector<Gpu> list(const Path& sysroot);
GpuReading read(const Gpu& gpu);

}  // namespace jobwarden::amdgpu

namespace jobwarden {

class AmdDriver final : public GpuDriver {
 public:
  explicit AmdDriver(Path sysroot) : sysroot_(std::move(sysroot)) {}

  Result<std::vector<Gpu>> list() override { return amdgpu::list(sysroot_); }
  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool /*all_figures*/) override {
    std::vector<GpuReading> readings(gpus.size());
    std::ranges::transform(gpus, readings.begin(), amdgpu::read);
    return readings;
  }
  std::vector<pid_t> users(const Gpu& gpu) override;
  Result<PowerLimit> power_limit(const Gpu& gpu) override;
  Result<void> set_power_limit(const Gpu& gpu, double watts) override;

 private:
  Path sysroot_;
};

}  // namespace jobwarden
