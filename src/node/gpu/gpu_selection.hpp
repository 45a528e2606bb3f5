#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "node/gpu/gpu.hpp"

namespace jobwarden {

/// What the user and the job's environment say about its GPUs.
struct GpuRequest {
  std::vector<std::string> named;  ///< NVML indices or UUIDs.
  std::optional<int> cuda_index;
  std::optional<std::string> visible_devices;  ///< CUDA's.
  bool pci_order = false;
  bool in_slurm = false;
  std::optional<std::string> rocr_devices;
  std::optional<std::string> hip_devices;

  /// Takes CUDA's and ROCm's variables from the environment that the job will get.
  void read_environment(const Environment& environment);

  void serialize(auto& archive) {
    archive(named, cuda_index, visible_devices, pci_order, in_slurm, rocr_devices, hip_devices);
  }
};

struct GpuSelection {
  std::vector<Gpu> gpus;
  bool certain = false;  ///< Otherwise the cards on which the job shows up take their place.
  std::vector<std::string> instances;  ///< The UUIDs of the MIG instances known to be the job's.

  void serialize(auto& archive) { archive(gpus, certain, instances); }
};

/// The cards that may be the job's; where an index is ambiguous, every candidate. Empty if it can
/// see none; an error if one that was asked for is not there.
Result<GpuSelection> select_gpus(const std::vector<Gpu>& all, const GpuRequest& request);

}  // namespace jobwarden
