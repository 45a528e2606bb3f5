// A stand-in for libnvidia-ml.so.1. Each call reads the "key=value" lines of the file that
// FAKE_NVML_STATE names; tests/support/harness.py writes it. With FAKE_NVML_MINIMAL it has only the
// calls that the oldest drivers have.

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include "node/gpu/nvml_abi.hpp"

using namespace jobwarden::nvml;

struct jobwarden::nvml::DeviceRecord {
  std::string prefix;
};

struct jobwarden::nvml::EventSetRecord {
  std::map<Device, std::size_t> told;
};

struct jobwarden::nvml::GpmSampleRecord {
  Device device = nullptr;
  std::chrono::steady_clock::time_point taken_at;
};

namespace {

constexpr Status kInvalidArgument = 2;
constexpr Status kNotFound = 6;
constexpr Status kTimeout = 10;

int initializations = 0;

std::string state_path() {
  const char* path = std::getenv("FAKE_NVML_STATE");
  return path == nullptr ? "" : path;
}

std::optional<std::string> text(const std::string& key) {
  std::ifstream file(state_path());
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key + "=")) return line.substr(key.size() + 1);
  }
  return std::nullopt;
}

std::vector<long long> numbers(const std::string& key) {
  std::istringstream list(text(key).value_or(""));
  std::vector<long long> found;
  for (long long value = 0; list >> value;) found.push_back(value);
  return found;
}

long long number(const std::string& key) {
  const auto found = numbers(key);
  return found.empty() ? 0 : found.front();
}

/// The file's lines are the library's count of initializations, as it changed.
void count_initialization(int change) {
  initializations = std::max(0, initializations + change);
  std::ofstream(state_path() + ".held", std::ios::app) << initializations << '\n';
}

void misbehave() {
  if (number("crash") != 0) std::raise(SIGKILL);
  while (number("hang") != 0) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

Device device_named(const std::string& prefix) {
  static std::map<std::string, DeviceRecord> devices;
  return &devices.try_emplace(prefix, DeviceRecord{prefix}).first->second;
}

/// A list of values is played one for each call, and its last one stays.
template <class Value>
Status read(Device device, const std::string& name, Value* value) {
  static std::map<std::string, std::size_t> calls;
  misbehave();
  if (initializations == 0) return kUninitialized;
  if (const auto status = number(device->prefix + "status")) return static_cast<Status>(status);
  const auto values = numbers(device->prefix + name);
  if (values.empty()) return kNotSupported;
  std::size_t& call = calls[device->prefix + name + text(device->prefix + name).value_or("")];
  *value = static_cast<Value>(values[std::min(call++, values.size() - 1)]);
  return kSuccess;
}

template <class Value>
Status read_temperature(Device device, Value* celsius) {
  const Status status = read(device, "temp", celsius);
  std::ofstream(state_path() + ".reads", std::ios::app) << device->prefix << '\n';
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): NVIDIA's names
extern "C" {

Status nvmlInit_v2() {
  std::puts("A banner, as NVIDIA's stub library prints one");
  std::fflush(stdout);
  misbehave();
  const auto status = static_cast<Status>(number("init"));
  if (status == kSuccess) count_initialization(1);
  return status;
}

Status nvmlShutdown() {
  count_initialization(-1);
  return kSuccess;
}

Status nvmlDeviceGetCount_v2(unsigned* count) {
  *count = static_cast<unsigned>(number("count"));
  return kSuccess;
}

Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  if (index >= number("count")) return kInvalidArgument;
  *device = device_named(std::to_string(index) + ".");
  return static_cast<Status>(number((*device)->prefix + "handle_status"));
}

Status nvmlDeviceGetTemperature(Device device, int sensor, unsigned* celsius) {
  return sensor == kCoreSensor ? read_temperature(device, celsius) : kInvalidArgument;
}

#ifndef FAKE_NVML_MINIMAL

static bool needs_privileges(Device device) {
  return text(device->prefix + "mig0.uuid") && number("privileged") == 0;
}

Status nvmlDeviceGetTemperatureV(Device device, Temperature* reading) {
  if (reading->version != 0x0100000c || reading->sensor != kCoreSensor) return kInvalidArgument;
  return read_temperature(device, &reading->celsius);
}

Status nvmlDeviceGetUUID(Device device, char* buffer, unsigned size) {
  std::snprintf(buffer, size, "%s", text(device->prefix + "uuid").value_or("").c_str());
  return kSuccess;
}

Status nvmlDeviceGetName(Device device, char* buffer, unsigned size) {
  std::snprintf(buffer, size, "%s", text(device->prefix + "name").value_or("").c_str());
  return kSuccess;
}

Status nvmlDeviceGetMaxMigDeviceCount(Device /*device*/, unsigned* count) {
  *count = 7;
  return kSuccess;
}

/// The instances' keys begin with "mig0." and so on.
Status nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned slot, Device* instance) {
  const std::string prefix = device->prefix + "mig" + std::to_string(slot) + ".";
  if (!text(prefix + "uuid")) return kNotFound;
  *instance = device_named(prefix);
  return kSuccess;
}

Status nvmlDeviceGetGpuInstanceId(Device device, unsigned* id) {
  return read(device, "gpu_instance", id);
}

Status nvmlDeviceGetMarginTemperature(Device device, Margin* margin) {
  return margin->version == 0x01000008 ? read(device, "margin", &margin->celsius)
                                       : kInvalidArgument;
}

Status nvmlDeviceGetTemperatureThreshold(Device device, int kind, unsigned* celsius) {
  if (kind != kSlowdownThreshold && kind != kMemoryThreshold) return kNotSupported;
  return read(device, kind == kSlowdownThreshold ? "slowdown" : "memory_limit", celsius);
}

Status nvmlDeviceGetFieldValues(Device device, int /*count*/, FieldValue* field) {
  const std::map<unsigned, const char*> keys{{kSlowdownMarginField, "slowdown_margin"},
                                             {kMemoryTemperatureField, "memory_temp"},
                                             {kRecoveryActionField, "recovery"}};
  const bool is_margin = field->field == kSlowdownMarginField;
  if (!keys.contains(field->field)) return kInvalidArgument;
  field->type = is_margin ? kSignedValue : kUnsignedValue;
  field->bits = 99;  // A failed field holds rubbish, and only its own status says so.
  field->status = read(device, keys.at(field->field), &field->bits);
  return kSuccess;
}

Status nvmlDeviceGetUtilizationRates(Device device, Utilization* busy) {
  return read(device, "utilization", &busy->gpu);
}

Status nvmlDeviceGetPowerUsage(Device device, unsigned* milliwatts) {
  return read(device, "power_mw", milliwatts);
}

Status nvmlDeviceGetPowerManagementLimitConstraints(Device device, unsigned* lowest,
                                                    unsigned* highest) {
  const Status status = read(device, "lowest_limit_mw", lowest);
  return status == kSuccess ? read(device, "limit_mw", highest) : status;
}

/// A limit outlives its setter. The lines of its file are the limits that were set.
static std::string limit_file(Device device) {
  return state_path() + "." + device->prefix + "limits";
}

Status nvmlDeviceGetPowerManagementLimit(Device device, unsigned* milliwatts) {
  const Status status = read(device, "limit_mw", milliwatts);
  std::ifstream file(limit_file(device));
  for (unsigned set = 0; file >> set;) *milliwatts = set;
  return status;
}

Status nvmlDeviceSetPowerManagementLimit(Device device, unsigned milliwatts) {
  unsigned lowest = 0;
  unsigned highest = 0;
  const Status status = nvmlDeviceGetPowerManagementLimitConstraints(device, &lowest, &highest);
  if (status != kSuccess) return status;
  if (std::getenv("FAKE_NVML_AS_ROOT") == nullptr) return kNoPermission;
  if (milliwatts < lowest || milliwatts > highest) return kInvalidArgument;
  std::ofstream(limit_file(device), std::ios::app) << milliwatts << '\n';
  return kSuccess;
}

Status nvmlDeviceGetMemoryInfo_v2(Device device, MemoryV2* memory) {
  if (needs_privileges(device)) return kNoPermission;
  memory->total = number(device->prefix + "memory_total");
  return memory->version == 0x02000028 ? read(device, "memory_used", &memory->used)
                                       : kInvalidArgument;
}

Status nvmlDeviceGetCurrentClocksEventReasons(Device device, unsigned long long* reasons) {
  return read(device, "clock_reasons", reasons);
}

Status nvmlDeviceGetComputeRunningProcesses_v3(Device device, unsigned* count, Process* listed) {
  if (needs_privileges(device)) return kNoPermission;
  const auto pids = numbers(device->prefix + "pids");
  const unsigned room = *count;
  *count = static_cast<unsigned>(pids.size());
  if (room < *count) return kInsufficientSize;
  for (std::size_t at = 0; at < pids.size(); ++at) listed[at].pid = static_cast<unsigned>(pids[at]);
  return kSuccess;
}

Status nvmlDeviceGetEnforcedPowerLimit(Device device, unsigned* milliwatts) {
  return nvmlDeviceGetPowerManagementLimit(device, milliwatts);
}

Status nvmlDeviceGetClockInfo(Device device, int kind, unsigned* megahertz) {
  if (kind != kSmClock && kind != kMemoryClock) return kNotSupported;
  return read(device, kind == kSmClock ? "sm_mhz" : "memory_mhz", megahertz);
}

Status nvmlDeviceGetTotalEnergyConsumption(Device device, unsigned long long* millijoules) {
  return read(device, "energy_mj", millijoules);
}

Status nvmlDeviceGetTotalEccErrors(Device device, int kind, int span, unsigned long long* errors) {
  return kind == 1 && span == 0 ? read(device, "ecc_errors", errors) : kNotSupported;
}

Status nvmlDeviceGetRemappedRows(Device device, unsigned* /*corrected*/, unsigned* /*uncorrected*/,
                                 unsigned* pending, unsigned* failed) {
  *failed = static_cast<unsigned>(number(device->prefix + "remap_failed"));
  return read(device, "remap_pending", pending);
}

Status nvmlEventSetCreate(EventSet* set) {
  static std::list<EventSetRecord> sets;
  *set = &sets.emplace_back();
  return kSuccess;
}

Status nvmlEventSetFree(EventSet set) {
  set->told.clear();
  return kSuccess;
}

/// The key "xids" lists all that a card has had. Those before this call are lost.
Status nvmlDeviceRegisterEvents(Device device, unsigned long long kinds, EventSet set) {
  if (kinds != 0x8) return kNotSupported;
  set->told[device] = numbers(device->prefix + "xids").size();
  return kSuccess;
}

Status nvmlEventSetWait_v2(EventSet set, EventData* event, unsigned milliseconds) {
  misbehave();
  for (auto& [device, told] : set->told) {
    const auto xids = numbers(device->prefix + "xids");
    if (told >= xids.size()) continue;
    *event = {device, 0x8, static_cast<unsigned long long>(xids[told++]), kNoInstance, kNoInstance};
    return kSuccess;
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  return kTimeout;
}

/// A card has GPM if it has the key "gpm2". The number is that of the metric.
Status nvmlGpmQueryDeviceSupport(Device device, GpmSupport* support) {
  if (support->version != 1) return kInvalidArgument;
  support->is_supported = text(device->prefix + "gpm2") ? 1 : 0;
  return kSuccess;
}

Status nvmlGpmSampleAlloc(GpmSample* sample) {
  static std::list<GpmSampleRecord> samples;
  *sample = &samples.emplace_back();
  return kSuccess;
}

Status nvmlGpmSampleFree(GpmSample sample) {
  sample->device = nullptr;
  return kSuccess;
}

Status nvmlGpmSampleGet(Device device, GpmSample sample) {
  *sample = {device, std::chrono::steady_clock::now()};
  return kSuccess;
}

Status nvmlGpmMetricsGet(GpmQuery* query) {
  if (query->version != 1 || query->earlier->device == nullptr ||
      query->later->taken_at - query->earlier->taken_at <= std::chrono::milliseconds(100))
    return kInvalidArgument;
  for (GpmMetric& metric : std::span(query->metrics).first(query->count)) {
    metric.value = 99;
    metric.status = read(query->later->device, "gpm" + std::to_string(metric.id), &metric.value);
  }
  return kSuccess;
}

#endif
}
// NOLINTEND(readability-identifier-naming)
