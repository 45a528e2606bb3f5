#pragma once

#include "base/core/names.hpp"
#include "base/os/files.hpp"
#include "node/gpu/gpu.hpp"

namespace jobwarden {

/// How Slurm orders a node's GPUs: by PCI address if it detects them, and otherwise as gres.conf
/// lists them, which is usually by the minor number of their device files.
enum class GpuOrder : std::uint8_t { pci, minor };
inline constexpr auto gpu_order_name = name_values<GpuOrder>("pci", "minor");

/// The GPU that each number in SLURM_JOB_GPUS stands for. Each MIG instance takes a number. Without
/// an order, the text is empty where the two differ.
std::vector<std::string> gpu_places(const std::vector<Gpu>& gpus, const Path& sysroot,
                                    std::optional<GpuOrder> order);

}  // namespace jobwarden
