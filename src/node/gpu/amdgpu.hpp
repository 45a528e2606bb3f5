#pragma once

#include <vector>

#include "base/os/files.hpp"
#include "node/gpu/gpu.hpp"

/// AMD cards, through the kernel's hwmon files.
namespace jobwarden::amdgpu {

std::vector<Gpu> list(const Path& sysroot);
GpuReading read(const Gpu& gpu);

}  // namespace jobwarden::amdgpu
