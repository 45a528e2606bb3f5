#pragma once

#include <sys/types.h>

#include <vector>

#include "node/gpu/gpu.hpp"
#include "node/gpu/gpu_health.hpp"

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

  virtual GpuActivity read_activity(const Gpu& /*gpu*/) { return {}; }
  virtual GpuHealth health(const Gpu& /*gpu*/) { return {}; }
  /// Those since the last call. The first call begins to listen, and release() ends that.
  virtual std::vector<CardFault> take_xids(const std::vector<Gpu>& /*gpus*/) { return {}; }

  /// The compute processes, as far as the driver shows them.
  virtual std::vector<GpuProcess> processes(const std::vector<Gpu>& /*gpus*/) { return {}; }

  /// The processes that hold memory on the card.
  virtual std::vector<pid_t> users(const Gpu& gpu) {
    std::vector<pid_t> pids;
    for (const GpuProcess& process : processes({gpu})) pids.push_back(process.pid);
    return pids;
  }

  virtual Result<PowerLimit> power_limit(const Gpu& /*gpu*/) { return not_reported(); }
  /// An error of the kind `refused` means that it takes root.
  virtual Result<void> set_power_limit(const Gpu& /*gpu*/, double /*watts*/) {
    return not_reported();
  }

  /// Lets go of the cards until the next call, so that they can be reset or split anew.
  virtual void release() {}
};

}  // namespace jobwarden
