#pragma once

#include <vector>

#include "node/gpu/gpu.hpp"

namespace jobwarden {

/// Sets the cards' `rocm_positions`, if the kernel's topology accounts for each of ROCm's devices.
void number_as_rocm(const Path& sysroot, std::vector<Gpu>& gpus);

}  // namespace jobwarden
