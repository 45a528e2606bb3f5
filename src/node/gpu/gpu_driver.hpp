#pragma once

#include <sys/types.h>

#include <vector>

#include "node/gpu/gpu.hpp"

namespace jobwarden {

struct GpuProcess {
  pid_t pid = 0;
  int gpu = 0;
  std::string instance;  ///< Its MIG instance's UUID, if any.
};

/// One kind of card. Every call returns in bounded time, even if the hardware hangs.
class GpuDriver {
 public:
  virtual ~GpuDriver() = default;

  /// With their limits. Empty if the machine has none; an error if it has one that cannot be read.
  virtual Result<std::vector<Gpu>> list() = 0;

  /// A reading for each: the temperatures, and with `all_figures` also the rest.
  virtual std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool all_figures) = 0;

  /// The compute processes, as far as the driver shows them.
  virtual std::vector<GpuProcess> processes(const std::vector<Gpu>& /*gpus*/) { return {}; }

  /// Lets go of the cards until the next call, so that they can be reset or split anew.
  virtual void release() {}
};

}  // namespace jobwarden
