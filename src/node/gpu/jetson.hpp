#pragma once

#include <optional>

#include "node/gpu/gpu.hpp"

/// The GPU in an NVIDIA Jetson's chip, through the kernel's thermal zone.
namespace jobwarden::jetson {

/// Other makers' chips have such a zone too. So unless `has_driver` says that NVIDIA's software
/// has spoken of a GPU, the board must be known as NVIDIA's.
std::optional<Gpu> find(const Path& sysroot, bool has_driver);

GpuReading read(const Path& sysroot, const Gpu& gpu);

}  // namespace jobwarden::jetson
