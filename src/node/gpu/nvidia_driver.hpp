#pragma once

#include <future>
#include <memory>

#include "base/os/background.hpp"
#include "node/gpu/gpu_driver.hpp"
#include "node/gpu/nvml.hpp"

namespace jobwarden {

/// How long to wait for NVML before nvidia-smi takes over.
struct NvmlPatience {
  Duration start_limit = std::chrono::seconds(20);  ///< For its start, which wakes each card.
  Duration read_limit = std::chrono::seconds(2);
  Duration distrust_until{};  ///< On the monotonic clock: nvidia-smi goes first till then.

  void serialize(auto& archive) { archive(start_limit, read_limit, distrust_until); }
};

/// NVIDIA's cards, through NVML, and through nvidia-smi whenever NVML fails or hangs.
class NvidiaDriver final : public GpuDriver {
 public:
  explicit NvidiaDriver(NvmlPatience patience) : patience_(patience) {}

  Result<std::vector<Gpu>> list() override;
  std::vector<GpuReading> read(const std::vector<Gpu>& gpus, bool all_figures) override;
  GpuActivity read_activity(const Gpu& gpu) override;
  GpuHealth health(const Gpu& gpu) override;
  std::vector<CardFault> take_xids(const std::vector<Gpu>& gpus) override;
  std::vector<GpuProcess> processes(const std::vector<Gpu>& gpus) override;
  Result<PowerLimit> power_limit(const Gpu& gpu) override;
  Result<void> set_power_limit(const Gpu& gpu, double watts) override;
  void release() override;

 private:
  template <class Work>
  auto ask_nvml(const Work& work, Duration limit) -> Result<std::invoke_result_t<Work, Nvml&>>;
  /// For what nvidia-smi cannot stand in for: a blank answer if NVML gives none.
  template <class Work>
  std::invoke_result_t<Work, Nvml&> ask_if_trusted(const Work& work);
  std::vector<GpuReading> read_through_nvml(const std::vector<Gpu>& gpus, bool all_figures);
  bool distrusts_nvml() const;

  NvmlPatience patience_;
  std::shared_ptr<Nvml> nvml_ = std::make_shared<Nvml>();
  // One for all calls: each new thread takes a process id, which makes JobProcesses look again.
  std::optional<BackgroundThread> nvml_thread_;
  std::future<void> nvml_call_;
};

}  // namespace jobwarden
