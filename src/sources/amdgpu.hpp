#pragma once

#include <vector>

#include "os/files.hpp"
#include "sources/gpu.hpp"

/// AMD cards, through the kernel's hwmon files.
namespace jobwarden::amdgpu {

std::vector<Gpu> list(const Path& sysroot);
GpuReading read(const Gpu& gpu);

}  // namespace jobwarden::amdgpu
