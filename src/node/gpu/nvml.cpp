#include "node/gpu/nvml.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <set>

namespace jobwarden {

using namespace nvml;

namespace {

constexpr auto kCount = {"nvmlDeviceGetCount_v2", "nvmlDeviceGetCount"};
constexpr auto kHandle = {"nvmlDeviceGetHandleByIndex_v2", "nvmlDeviceGetHandleByIndex"};

double value_of(const FieldValue& field) {
  switch (field.type) {
    case kDoubleValue:
      return std::bit_cast<double>(field.bits);
    case kUnsignedValue:
    case kSignedValue:
      return static_cast<std::int32_t>(field.bits);
    case kUnsignedShortValue:
      return static_cast<std::uint16_t>(field.bits);
    default:
      return static_cast<double>(static_cast<std::int64_t>(field.bits));
  }
}

}  // namespace

tl::unexpected<Error> Nvml::failure(Status status) {
  switch (status) {
    case kNotSupported:
    case kFunctionNotFound:
      return not_reported();
    case kNoPermission:
      return because("NVML: no permission");
    case kDriverNotLoaded:
      return because("NVML: no library or driver");
    case kGpuIsLost:
      return because("NVML: the GPU is lost");
    case kResetRequired:
      return because("NVML: the GPU needs a reset");
    case kBlockedBySystem:
      return because("NVML: the system blocks access to the GPU");
    case kVersionMismatch:
      return because("NVML: the library and the driver differ in version");
    default:
      return because("NVML: error {}", status);
  }
}

Status Nvml::start() {
  if (started_) return kSuccess;
  if (!library_) {
    const auto library = SharedLibrary::open("libnvidia-ml.so.1");
    if (!library) return kDriverNotLoaded;
    library_ = *library;
  }
  // Handles do not outlive the library's last start.
  devices_.clear();
  meters_.clear();
  events_ = nullptr;
  listened_to_.clear();
  const Status status = call<Init>({"nvmlInit_v2", "nvmlInit"});
  started_ = status == kSuccess;
  return status;
}

Status Nvml::release() {
  if (!std::exchange(started_, false)) return kSuccess;
  free_meters();
  if (events_ != nullptr) call<Free<EventSet>>({"nvmlEventSetFree"}, events_);
  return call<Shutdown>({"nvmlShutdown"});
}

std::vector<Nvml::Instance> Nvml::instances(Device card) {
  std::vector<Instance> found;
  unsigned slots = 0;
  if (call<Get<unsigned>>({"nvmlDeviceGetMaxMigDeviceCount"}, card, &slots) != kSuccess) return {};
  for (unsigned slot = 0; slot < slots; ++slot) {
    Device device = nullptr;
    if (call<GetMigHandle>({"nvmlDeviceGetMigDeviceHandleByIndex"}, card, slot, &device) ==
        kSuccess)
      found.push_back({text("nvmlDeviceGetUUID", device), device});
  }
  return found;
}

std::string Nvml::text(const char* symbol, Device device) {
  std::array<char, kTextBufferSize + 1> buffer{};
  return call<GetText>({symbol}, device, buffer.data(), kTextBufferSize) == kSuccess ? buffer.data()
                                                                                     : "";
}

Gpu Nvml::describe(Device device, int index) {
  const auto limit = [&](int kind) -> std::optional<double> {
    unsigned celsius = 0;
    const Status status =
        call<GetOfKind>({"nvmlDeviceGetTemperatureThreshold"}, device, kind, &celsius);
    return status == kSuccess ? absolute_limit(celsius) : std::nullopt;
  };
  Gpu gpu{.index = index,
          .uuid = text("nvmlDeviceGetUUID", device),
          .name = text("nvmlDeviceGetName", device),
          .slowdown_c = limit(kSlowdownThreshold),
          .memory_limit_c = limit(kMemoryThreshold)};
  for (const Instance& instance : instances(device)) gpu.mig_uuids.push_back(instance.uuid);
  if (const auto at_slowdown = field_value(device, kSlowdownMarginField)) {
    gpu.slowdown_margin_c = *at_slowdown;
  } else if (margin(device)) {
    gpu.slowdown_margin_c = 0;
  }
  return gpu;
}

Result<std::vector<Gpu>> Nvml::list() {
  std::vector<Gpu> gpus;
  unsigned count = 0;
  Status status = start();
  if (status == kDriverNotLoaded) return gpus;
  if (status == kSuccess) status = call<GetCount>(kCount, &count);
  if (status != kSuccess) return failure(status);
  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    status = call<GetHandle>(kHandle, index, &device);
    // A card that a cgroup hides is somebody else's. A broken one may be ours, so it stays.
    if (status == kNoPermission || status == kBlockedBySystem) continue;
    const auto number = static_cast<int>(index);
    gpus.push_back(status == kSuccess ? describe(device, number) : Gpu{.index = number});
  }
  if (gpus.empty() && count > 0) return failure(status);
  return gpus;
}

Result<Device> Nvml::device_of(const Gpu& gpu) {
  if (const Status status = start(); status != kSuccess) return failure(status);
  if (const auto known = devices_.find(gpu.index); known != devices_.end()) return known->second;
  Device device = nullptr;
  const auto is_it = [&] {
    const std::string uuid = text("nvmlDeviceGetUUID", device);
    return uuid == gpu.uuid || gpu.uuid.empty();
  };
  const Status status = call<GetHandle>(kHandle, static_cast<unsigned>(gpu.index), &device);
  if (status == kSuccess && is_it()) return devices_[gpu.index] = device;
  // The indices close up when a card falls off the bus.
  unsigned count = 0;
  if (!gpu.uuid.empty()) call<GetCount>(kCount, &count);
  for (unsigned index = 0; index < count; ++index) {
    if (call<GetHandle>(kHandle, index, &device) == kSuccess && is_it())
      return devices_[gpu.index] = device;
  }
  return failure(status == kSuccess ? kGpuIsLost : status);
}

Result<double> Nvml::core_temperature(Device device) {
  Temperature reading{struct_version<Temperature>(1), kCoreSensor, 0};
  const Status newer = call<Get<Temperature>>({"nvmlDeviceGetTemperatureV"}, device, &reading);
  if (newer == kSuccess) return plausible_temperature(reading.celsius);
  unsigned celsius = 0;
  const Status older = call<GetOfKind>({"nvmlDeviceGetTemperature"}, device, kCoreSensor, &celsius);
  if (older == kSuccess) return plausible_temperature(static_cast<int>(celsius));
  return failure(newer == kFunctionNotFound ? older : newer);
}

Result<double> Nvml::field_value(Device device, unsigned number) {
  FieldValue field{.field = number};
  const Status status = call<GetFields>({"nvmlDeviceGetFieldValues"}, device, 1, &field);
  return figure(status == kSuccess ? field.status : status, value_of(field));
}

Result<double> Nvml::margin(Device device) {
  Margin reading{struct_version<Margin>(1), 0};
  return figure(call<Get<Margin>>({"nvmlDeviceGetMarginTemperature"}, device, &reading),
                reading.celsius);
}

Nvml::MemoryUse Nvml::memory_use(Device device) {
  // The older call counts the driver's reserve as used; nvidia-smi does not.
  MemoryV2 newer{.version = struct_version<MemoryV2>(2)};
  if (call<Get<MemoryV2>>({"nvmlDeviceGetMemoryInfo_v2"}, device, &newer) == kSuccess) {
    return {static_cast<double>(newer.used), static_cast<double>(newer.total)};
  }
  Memory older{};
  const Status status = call<Get<Memory>>({"nvmlDeviceGetMemoryInfo"}, device, &older);
  return {figure(status, older.used), figure(status, older.total)};
}

/// A card that is split answers only with privileges, and then for all its instances.
Nvml::MemoryUse Nvml::memory_use(const Gpu& gpu, Device card) {
  if (!gpu.own_instances) {
    if (auto whole = memory_use(card); whole.used || gpu.mig_uuids.empty()) return whole;
  }
  const auto unseen = because("the job has not been seen on any of the GPU's MIG instances");
  MemoryUse sum{unseen, unseen};
  std::set<unsigned> counted;
  for (const auto& [uuid, device] : instances(card)) {
    if (gpu.own_instances && std::ranges::count(*gpu.own_instances, uuid) == 0) continue;
    // The compute instances of one GPU instance share its memory.
    unsigned id = 0;
    if (call<Get<unsigned>>({"nvmlDeviceGetGpuInstanceId"}, device, &id) == kSuccess &&
        !counted.insert(id).second) {
      continue;
    }
    auto part = memory_use(device);
    if (!part.used) return part;
    sum = {sum.used.value_or(0) + *part.used, sum.total.value_or(0) + part.total.value_or(0)};
  }
  return sum;
}

std::vector<pid_t> Nvml::pids(Device device) {
  static constexpr auto kSymbols = {"nvmlDeviceGetComputeRunningProcesses_v3",
                                    "nvmlDeviceGetComputeRunningProcesses_v2"};
  unsigned count = 64;
  std::vector<Process> listed(count);
  Status status = call<GetProcesses>(kSymbols, device, &count, listed.data());
  if (status == kInsufficientSize) {
    listed.resize(count *= 2);
    status = call<GetProcesses>(kSymbols, device, &count, listed.data());
  }
  std::vector<pid_t> found;
  for (std::size_t at = 0; status == kSuccess && at < count && at < listed.size(); ++at) {
    found.push_back(static_cast<pid_t>(listed[at].pid));
  }
  return found;
}

std::vector<GpuProcess> Nvml::processes(const Gpu& gpu) {
  const auto card = device_of(gpu);
  if (!card) return {};
  std::vector<GpuProcess> found;
  for (const auto& [uuid, device] :
       gpu.mig_uuids.empty() ? std::vector<Instance>{{"", *card}} : instances(*card)) {
    for (const pid_t pid : pids(device)) found.push_back({pid, gpu.index, uuid});
  }
  return found;
}

Result<PowerLimit> Nvml::power_limit(const Gpu& gpu) {
  const auto device = device_of(gpu);
  if (!device) return tl::unexpected(device.error());
  unsigned lowest_mw = 0;
  unsigned highest_mw = 0;
  unsigned present_mw = 0;
  Status status = call<GetRange>({"nvmlDeviceGetPowerManagementLimitConstraints"}, *device,
                                 &lowest_mw, &highest_mw);
  if (status == kSuccess)
    status = call<Get<unsigned>>({"nvmlDeviceGetPowerManagementLimit"}, *device, &present_mw);
  if (status != kSuccess) return failure(status);
  return PowerLimit{lowest_mw / 1e3, present_mw / 1e3};
}

Result<void> Nvml::set_power_limit(const Gpu& gpu, double watts) {
  const auto device = device_of(gpu);
  if (!device) return tl::unexpected(device.error());
  const auto milliwatts = static_cast<unsigned>(std::lround(watts * 1e3));
  const Status status = call<SetNumber>({"nvmlDeviceSetPowerManagementLimit"}, *device, milliwatts);
  if (status == kNoPermission) return because(ErrorKind::refused, "NVML: no permission");
  if (status != kSuccess) return failure(status);
  return {};
}

Result<double> Nvml::watts(const char* symbol, Device device) {
  unsigned milliwatts = 0;
  const Status status = call<Get<unsigned>>({symbol}, device, &milliwatts);
  return figure(status, milliwatts / 1e3);
}

Result<double> Nvml::clock(Device device, int kind) {
  unsigned megahertz = 0;
  const Status status = call<GetOfKind>({"nvmlDeviceGetClockInfo"}, device, kind, &megahertz);
  return figure(status, megahertz * 1e6);
}

GpuReading Nvml::read(const Gpu& gpu, bool all_figures) {
  const auto device = device_of(gpu);
  if (!device) return {.core_c = tl::unexpected(device.error())};
  GpuReading reading{
      .core_c = core_temperature(*device),
      .memory_c = field_value(*device, kMemoryTemperatureField).and_then(plausible_temperature)};
  if (gpu.slowdown_margin_c) apply_margin(gpu, margin(*device), reading);
  if (!all_figures) return reading;

  Utilization busy{};
  reading.utilization_percent =
      figure(call<Get<Utilization>>({"nvmlDeviceGetUtilizationRates"}, *device, &busy), busy.gpu);
  reading.power_w = watts("nvmlDeviceGetPowerUsage", *device);
  reading.power_limit_w = watts("nvmlDeviceGetEnforcedPowerLimit", *device);
  reading.sm_clock_hz = clock(*device, kSmClock);
  reading.memory_clock_hz = clock(*device, kMemoryClock);
  const MemoryUse memory = memory_use(gpu, *device);
  reading.memory_used_bytes = memory.used;
  reading.memory_total_bytes = memory.total == 0.0 ? not_reported() : memory.total;
  unsigned long long reasons = 0;
  const Status status = call<Get<unsigned long long>>(
      {"nvmlDeviceGetCurrentClocksEventReasons", "nvmlDeviceGetCurrentClocksThrottleReasons"},
      *device, &reasons);
  reading.throttled_percent = figure(status, (reasons & kThermalClockReasons) != 0 ? 100 : 0);
  reading.power_throttled_percent = figure(status, (reasons & kPowerCapClockReason) != 0 ? 100 : 0);
  return reading;
}

}  // namespace jobwarden
