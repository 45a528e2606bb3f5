// What a card's units did, from NVML's GPM.
#include <memory>
#include <utility>

#include "base/os/clock.hpp"
#include "node/gpu/nvml.hpp"

namespace jobwarden {

using namespace nvml;

namespace {

struct GpmSource {
  unsigned id;
  Result<double> GpuActivity::* field;
  double factor;
};

constexpr double kMebibyte = 0x1p20;
constexpr auto kGpmSources = std::to_array<GpmSource>({
    {kGpmSmActivity, &GpuActivity::sm_percent, 1},
    {kGpmTensorActivity, &GpuActivity::tensor_percent, 1},
    {kGpmFp64Activity, &GpuActivity::fp64_percent, 1},
    {kGpmMemoryActivity, &GpuActivity::memory_percent, 1},
    {kGpmPcieReceived, &GpuActivity::pcie_received, kMebibyte},
    {kGpmPcieSent, &GpuActivity::pcie_sent, kMebibyte},
    {kGpmNvlinkReceived, &GpuActivity::nvlink_received, kMebibyte},
    {kGpmNvlinkSent, &GpuActivity::nvlink_sent, kMebibyte},
});

GpuActivity no_activity(const Error& reason, bool comes_later = false) {
  GpuActivity activity{.comes_later = comes_later};
  for (const GpmSource& source : kGpmSources) activity.*source.field = tl::unexpected(reason);
  return activity;
}

}  // namespace

Result<Nvml::Meter> Nvml::open_meter(const Gpu& gpu, Device device) {
  if (!gpu.mig_uuids.empty()) return because("it is not read on a GPU that is split by MIG");
  GpmSupport support{kGpmSupportVersion, 0};
  if (call<Get<GpmSupport>>({"nvmlGpmQueryDeviceSupport"}, device, &support) != kSuccess ||
      support.is_supported == 0)
    return because("it takes NVML's GPM, which this GPU or driver lacks");
  Meter meter;
  for (GpmSample* sample : {&meter.earlier, &meter.later}) {
    if (const Status status = call<Fill<GpmSample>>({"nvmlGpmSampleAlloc"}, sample);
        status != kSuccess)
      return failure(status);
  }
  return meter;
}

void Nvml::free_meters() {
  for (const auto& [index, meter] : std::exchange(meters_, {})) {
    if (!meter) continue;
    for (GpmSample sample : {meter->earlier, meter->later})
      call<Free<GpmSample>>({"nvmlGpmSampleFree"}, sample);
  }
}

GpuActivity Nvml::read_activity(const Gpu& gpu) {
  const auto device = device_of(gpu);
  if (!device) return no_activity(device.error());
  if (!meters_.contains(gpu.index)) meters_.emplace(gpu.index, open_meter(gpu, *device));
  Result<Meter>& meter = meters_.at(gpu.index);
  if (!meter) return no_activity(meter.error());

  const Error too_soon("there was too little time to measure it");
  const auto before = meter->sampled_at;
  if (before && monotonic_now() - *before < kShortestActivity) return no_activity(too_soon, true);
  std::swap(meter->earlier, meter->later);
  meter->sampled_at.reset();
  if (const Status status = call<TakeGpmSample>({"nvmlGpmSampleGet"}, *device, meter->later);
      status != kSuccess)
    return no_activity(failure(status).value());
  meter->sampled_at = monotonic_now();
  if (!before) return no_activity(too_soon, true);

  const auto query = std::make_unique<GpmQuery>(
      GpmQuery{kGpmQueryVersion, kGpmSources.size(), meter->earlier, meter->later, {}});
  for (std::size_t at = 0; at < kGpmSources.size(); ++at)
    query->metrics.at(at).id = kGpmSources.at(at).id;
  const Status status = call<Fill<GpmQuery>>({"nvmlGpmMetricsGet"}, query.get());
  GpuActivity activity;
  for (std::size_t at = 0; at < kGpmSources.size(); ++at) {
    const GpmMetric& metric = query->metrics.at(at);
    const GpmSource& source = kGpmSources.at(at);
    activity.*source.field =
        figure(status == kSuccess ? metric.status : status, metric.value * source.factor);
  }
  return activity;
}

}  // namespace jobwarden
