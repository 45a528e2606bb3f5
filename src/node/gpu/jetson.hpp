#pragma once

#include <optional>

#include "node/gpu/gpu_driver.hpp"

/// The GPU in an NVIDIA Jetson's chip, through the kernel's thermal zone.
namespace jobwarden::jetson {

/// Other makers' chips have such a zone too. So unless `has_driver` says that NVIDIA's software
/// has spoken of a GPU, the board must be known as NVIDIA's.
std::optional<Gpu> find(const Path& sysroot, bool has_driver);

GpuReading read(const Path& sysroot, const Gpu& gpu);

}  // namespace jobwarden::jetson

namespace jobwarden {

class JetsonDriver final : public GpuDriver {
 public:
  explicit JetsonDriver(Path sysroot) : sysroot_(std::move(sysroot)) {}

  Result<std::vector<Gpu>> list() override {
    const auto gpu = jetson::find(sysroot_, false);
    return gpu ? std::vector{*gpu} : std::vector<Gpu>();
  }
  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool /*all_figures*/) override {
    return {jetson::read(sysroot_, gpus.front())};
  }

 private:
  Path sysroot_;
};

}  // namespace jobwarden
