// What NVML knows of a card's faults.
#include "node/gpu/nvml.hpp"

namespace jobwarden {

using namespace nvml;

GpuHealth Nvml::health(const Gpu& gpu) {
  const auto device = device_of(gpu);
  if (!device) return {};
  GpuHealth found;
  unsigned long long errors = 0;
  if (call<GetEccErrors>({"nvmlDeviceGetTotalEccErrors"}, *device, kUncorrectedErrors,
                         kSinceDriverLoad, &errors) == kSuccess)
    found.ecc_errors = errors;

  unsigned rows = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (call<GetRemappedRows>({"nvmlDeviceGetRemappedRows"}, *device, &rows, &rows, &pending,
                            &failed) == kSuccess) {
    found.conditions[GpuFault::kRemapPending] = pending != 0;
    found.conditions[GpuFault::kRemapFailed] = failed != 0;
  }
  if (const auto action = field_value(*device, kRecoveryActionField)) {
    found.conditions[GpuFault::kRebootAsked] = *action == kRecoverByReboot;
    found.conditions[GpuFault::kResetAsked] =
        *action == kRecoverByReset || *action == kRecoverByDrainAndReset;
  }
  return found;
}

std::vector<CardFault> Nvml::take_xids(const std::vector<Gpu>& gpus) {
  if (start() != kSuccess ||
      (events_ == nullptr && call<Fill<EventSet>>({"nvmlEventSetCreate"}, &events_) != kSuccess))
    return {};
  for (const Gpu& gpu : gpus) {
    const auto device = device_of(gpu);
    if (device && listened_to_.emplace(*device, gpu.index).second)
      call<RegisterEvents>({"nvmlDeviceRegisterEvents"}, *device, kXidEvent, events_);
  }
  // A failing card can raise them without end.
  constexpr int kMostAtOnce = 256;
  std::vector<CardFault> faults;
  for (int taken = 0; taken < kMostAtOnce; ++taken) {
    EventData event{};
    if (call<AwaitEvent>({"nvmlEventSetWait_v2"}, events_, &event, 0U) != kSuccess) break;
    const auto card = listened_to_.find(event.device);
    const auto fault = GpuFault::of_xid(event.xid);
    if (event.type != kXidEvent || card == listened_to_.end() || !fault) continue;
    const auto gpu = std::ranges::find(gpus, card->second, &Gpu::index);
    // That of one MIG instance may well be another job's.
    if (gpu != gpus.end() && (gpu->mig_uuids.empty() || event.gpu_instance == kNoInstance))
      faults.push_back({card->second, *fault});
  }
  return faults;
}

}  // namespace jobwarden
