#pragma once

#include <future>
#include <memory>
#include <vector>

#include "base/core/time.hpp"
#include "base/os/background.hpp"
#include "base/os/files.hpp"
#include "node/gpu/gpu.hpp"
#include "node/gpu/nvml.hpp"

namespace jobwarden {

/// All GPU back ends as one: NVML, nvidia-smi whenever NVML fails or hangs, a Jetson's thermal
/// zone, and AMD's hwmon.
class GpuSensors {
 public:
  struct Options {
    std::string sysroot = "/";
    Duration start_limit = std::chrono::seconds(20);  ///< For NVML's start, which wakes each card.
    Duration read_limit = std::chrono::seconds(2);
    Duration distrust_nvml_until{};  ///< On the monotonic clock: nvidia-smi goes first till then.

    void serialize(auto& archive) {
      archive(sysroot, start_limit, read_limit, distrust_nvml_until);
    }
  };

  explicit GpuSensors(Options options) : options_(std::move(options)) {}

  /// Empty if the machine has no GPU; an error if it has one that cannot be read.
  Result<std::vector<Gpu>> list();

  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool all_figures);

  /// The compute processes, as far as NVML shows them.
  std::vector<GpuProcess> processes(const std::vector<Gpu>& gpus);

  /// Lets go of the cards until the next call, so that they can be reset or split anew.
  void release();

 private:
  Result<std::vector<Gpu>> list_nvidia();
  template <class Work>
  auto ask_nvml(const Work& work, Duration limit) -> Result<std::invoke_result_t<Work, Nvml&>>;
  std::vector<GpuReading> read_through_nvml(const std::vector<Gpu>& gpus, bool all_figures);
  bool distrusts_nvml() const;

  Options options_;
  std::shared_ptr<Nvml> nvml_ = std::make_shared<Nvml>();
  // One for all calls: each new thread takes a process id, which makes JobProcesses look again.
  std::optional<BackgroundThread> nvml_thread_;
  std::future<void> nvml_call_;
};

}  // namespace jobwarden
