// Compiles only if src/node/gpu/nvml_abi.hpp agrees with NVIDIA's own header.

#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "node/gpu/nvml_abi.hpp"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

using namespace jobwarden::nvml;

namespace {

static_assert(kSuccess == NVML_SUCCESS && kUninitialized == NVML_ERROR_UNINITIALIZED);
static_assert(kNotSupported == NVML_ERROR_NOT_SUPPORTED &&
              kNoPermission == NVML_ERROR_NO_PERMISSION);
static_assert(kInsufficientSize == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(kDriverNotLoaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(kFunctionNotFound == NVML_ERROR_FUNCTION_NOT_FOUND);
static_assert(kGpuIsLost == NVML_ERROR_GPU_IS_LOST && kResetRequired == NVML_ERROR_RESET_REQUIRED);
static_assert(kBlockedBySystem == NVML_ERROR_OPERATING_SYSTEM);
static_assert(kVersionMismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);
static_assert(kCoreSensor == NVML_TEMPERATURE_GPU);
static_assert(kSlowdownThreshold == NVML_TEMPERATURE_THRESHOLD_SLOWDOWN);
static_assert(kMemoryThreshold == NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
static_assert(kMemoryTemperatureField == NVML_FI_DEV_MEMORY_TEMP);
static_assert(kSlowdownMarginField == NVML_FI_DEV_TEMPERATURE_SLOWDOWN_TLIMIT);
static_assert(kThermalClockReasons ==
              (nvmlClocksEventReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown));
static_assert(kTextBufferSize == NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(kDoubleValue == NVML_VALUE_TYPE_DOUBLE &&
              kUnsignedValue == NVML_VALUE_TYPE_UNSIGNED_INT);
static_assert(kSignedValue == NVML_VALUE_TYPE_SIGNED_INT &&
              kUnsignedShortValue == NVML_VALUE_TYPE_UNSIGNED_SHORT);
static_assert(kPowerCapClockReason == nvmlClocksEventReasonSwPowerCap);
static_assert(kSmClock == NVML_CLOCK_SM && kMemoryClock == NVML_CLOCK_MEM);
static_assert(kUncorrectedErrors == NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
static_assert(kSinceDriverLoad == NVML_VOLATILE_ECC);
static_assert(kRecoveryActionField == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
static_assert(kRecoverByReset == NVML_GPU_RECOVERY_ACTION_GPU_RESET &&
              kRecoverByDrainAndReset == NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET &&
              kRecoverByReboot == NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
static_assert(kXidEvent == nvmlEventTypeXidCriticalError);
static_assert(kGpmSupportVersion == NVML_GPM_SUPPORT_VERSION &&
              kGpmQueryVersion == NVML_GPM_METRICS_GET_VERSION);
static_assert(kGpmSmActivity == NVML_GPM_METRIC_SM_UTIL &&
              kGpmTensorActivity == NVML_GPM_METRIC_ANY_TENSOR_UTIL);
static_assert(kGpmMemoryActivity == NVML_GPM_METRIC_DRAM_BW_UTIL &&
              kGpmFp64Activity == NVML_GPM_METRIC_FP64_UTIL);
static_assert(kGpmPcieSent == NVML_GPM_METRIC_PCIE_TX_PER_SEC &&
              kGpmPcieReceived == NVML_GPM_METRIC_PCIE_RX_PER_SEC);
static_assert(kGpmNvlinkSent == NVML_GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC &&
              kGpmNvlinkReceived == NVML_GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC);
static_assert(sizeof(GpmQuery) >= sizeof(nvmlGpmMetricsGet_t) &&
              offsetof(GpmQuery, count) == offsetof(nvmlGpmMetricsGet_t, numMetrics) &&
              offsetof(GpmQuery, earlier) == offsetof(nvmlGpmMetricsGet_t, sample1) &&
              offsetof(GpmQuery, later) == offsetof(nvmlGpmMetricsGet_t, sample2) &&
              offsetof(GpmQuery, metrics) == offsetof(nvmlGpmMetricsGet_t, metrics));

static_assert(struct_version<Temperature>(1) == nvmlTemperature_v1);
static_assert(struct_version<Margin>(1) == nvmlMarginTemperature_v1);
static_assert(struct_version<MemoryV2>(2) == nvmlMemory_v2);

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                   \
                offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))

SAME_FIELD(Temperature, sensor, nvmlTemperature_t, sensorType);
SAME_FIELD(Temperature, celsius, nvmlTemperature_t, temperature);
SAME_FIELD(Margin, celsius, nvmlMarginTemperature_t, marginTemperature);
SAME_FIELD(Utilization, gpu, nvmlUtilization_t, gpu);
SAME_FIELD(Memory, used, nvmlMemory_t, used);
SAME_FIELD(MemoryV2, used, nvmlMemory_v2_t, used);
SAME_FIELD(FieldValue, field, nvmlFieldValue_t, fieldId);
SAME_FIELD(FieldValue, type, nvmlFieldValue_t, valueType);
SAME_FIELD(FieldValue, status, nvmlFieldValue_t, nvmlReturn);
SAME_FIELD(FieldValue, bits, nvmlFieldValue_t, value);
SAME_FIELD(Memory, total, nvmlMemory_t, total);
SAME_FIELD(MemoryV2, total, nvmlMemory_v2_t, total);
SAME_FIELD(EventData, type, nvmlEventData_t, eventType);
SAME_FIELD(EventData, xid, nvmlEventData_t, eventData);
SAME_FIELD(EventData, gpu_instance, nvmlEventData_t, gpuInstanceId);
SAME_FIELD(GpmSupport, is_supported, nvmlGpmSupport_t, isSupportedDevice);
SAME_FIELD(GpmMetric, id, nvmlGpmMetric_t, metricId);
SAME_FIELD(GpmMetric, status, nvmlGpmMetric_t, nvmlReturn);
SAME_FIELD(GpmMetric, value, nvmlGpmMetric_t, value);
SAME_FIELD(Process, pid, nvmlProcessInfo_t, pid);
SAME_FIELD(Process, pid, nvmlProcessInfo_v2_t, pid);

template <class Ours, class Theirs>
constexpr bool passed_alike() {
  if constexpr (std::is_same_v<Ours, Device> || std::is_same_v<Theirs, nvmlDevice_t>) {
    return std::is_same_v<Ours, Device> && std::is_same_v<Theirs, nvmlDevice_t>;
  } else if constexpr (std::is_same_v<Ours, EventSet>) {
    return std::is_same_v<Theirs, nvmlEventSet_t>;
  } else if constexpr (std::is_same_v<Ours, GpmSample>) {
    return std::is_same_v<Theirs, nvmlGpmSample_t>;
  } else if constexpr (std::is_same_v<Ours, GpmQuery>) {
    return std::is_same_v<Theirs, nvmlGpmMetricsGet_t>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return passed_alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return sizeof(Ours) == sizeof(Theirs);
  }
}

template <class Ours, class Theirs>
constexpr bool kSameCall = false;
template <class... Ours, class... Theirs>
constexpr bool kSameCall<Status(Ours...), nvmlReturn_t(Theirs...)> =
    std::conjunction_v<std::bool_constant<passed_alike<Ours, Theirs>()>...>;

#define SAME_CALL(Ours, function) static_assert(kSameCall<Ours, decltype(function)>)

SAME_CALL(Init, nvmlInit_v2);
SAME_CALL(Shutdown, nvmlShutdown);
SAME_CALL(GetCount, nvmlDeviceGetCount_v2);
SAME_CALL(GetHandle, nvmlDeviceGetHandleByIndex_v2);
SAME_CALL(GetText, nvmlDeviceGetUUID);
SAME_CALL(GetText, nvmlDeviceGetName);
SAME_CALL(GetOfKind, nvmlDeviceGetTemperature);
SAME_CALL(GetOfKind, nvmlDeviceGetTemperatureThreshold);
SAME_CALL(GetFields, nvmlDeviceGetFieldValues);
SAME_CALL(GetMigHandle, nvmlDeviceGetMigDeviceHandleByIndex);
SAME_CALL(GetProcesses, nvmlDeviceGetComputeRunningProcesses_v3);
SAME_CALL(Get<Temperature>, nvmlDeviceGetTemperatureV);
SAME_CALL(Get<Margin>, nvmlDeviceGetMarginTemperature);
SAME_CALL(Get<unsigned>, nvmlDeviceGetGpuInstanceId);
SAME_CALL(Get<Utilization>, nvmlDeviceGetUtilizationRates);
SAME_CALL(Get<Memory>, nvmlDeviceGetMemoryInfo);
SAME_CALL(Get<MemoryV2>, nvmlDeviceGetMemoryInfo_v2);
SAME_CALL(Get<unsigned>, nvmlDeviceGetPowerUsage);
SAME_CALL(Get<unsigned>, nvmlDeviceGetPowerManagementLimit);
SAME_CALL(GetRange, nvmlDeviceGetPowerManagementLimitConstraints);
SAME_CALL(Get<unsigned>, nvmlDeviceGetEnforcedPowerLimit);
SAME_CALL(GetOfKind, nvmlDeviceGetClockInfo);
SAME_CALL(GetEccErrors, nvmlDeviceGetTotalEccErrors);
SAME_CALL(GetRemappedRows, nvmlDeviceGetRemappedRows);
SAME_CALL(Fill<EventSet>, nvmlEventSetCreate);
SAME_CALL(Free<EventSet>, nvmlEventSetFree);
SAME_CALL(RegisterEvents, nvmlDeviceRegisterEvents);
SAME_CALL(AwaitEvent, nvmlEventSetWait_v2);
SAME_CALL(Get<GpmSupport>, nvmlGpmQueryDeviceSupport);
SAME_CALL(Fill<GpmSample>, nvmlGpmSampleAlloc);
SAME_CALL(Free<GpmSample>, nvmlGpmSampleFree);
SAME_CALL(TakeGpmSample, nvmlGpmSampleGet);
SAME_CALL(Fill<GpmQuery>, nvmlGpmMetricsGet);
SAME_CALL(SetNumber, nvmlDeviceSetPowerManagementLimit);
SAME_CALL(Get<unsigned>, nvmlDeviceGetMaxMigDeviceCount);
SAME_CALL(Get<unsigned long long>, nvmlDeviceGetCurrentClocksEventReasons);
SAME_CALL(Get<unsigned long long>, nvmlDeviceGetCurrentClocksThrottleReasons);

}  // namespace
