#pragma once

// The part of NVML's binary interface that we call, so that building needs no CUDA.
// tests/node/nvml_header_check.cpp compares it with NVIDIA's header.

#include <array>
#include <cstdint>

namespace jobwarden::nvml {

using Status = int;
constexpr Status kSuccess = 0;
constexpr Status kUninitialized = 1;
constexpr Status kNotSupported = 3;
constexpr Status kNoPermission = 4;
constexpr Status kInsufficientSize = 7;
constexpr Status kDriverNotLoaded = 9;
constexpr Status kFunctionNotFound = 13;
constexpr Status kGpuIsLost = 15;
constexpr Status kResetRequired = 16;
constexpr Status kBlockedBySystem = 17;
constexpr Status kVersionMismatch = 18;

constexpr int kCoreSensor = 0;
constexpr int kSlowdownThreshold = 1;
constexpr int kMemoryThreshold = 2;
constexpr unsigned kMemoryTemperatureField = 82;
constexpr unsigned kSlowdownMarginField = 194;
constexpr unsigned long long kThermalClockReasons = 0x20U | 0x40U;
constexpr unsigned long long kPowerCapClockReason = 0x4U;
constexpr int kSmClock = 1;
constexpr int kMemoryClock = 2;
constexpr unsigned kTextBufferSize = 96;

struct DeviceRecord;
using Device = DeviceRecord*;

template <class Struct>
constexpr unsigned struct_version(unsigned version) {
  return static_cast<unsigned>(sizeof(Struct)) | (version << 24U);
}

struct Temperature {
  unsigned version;
  int sensor;
  int celsius;
};

struct Margin {
  unsigned version;
  int celsius;
};

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct MemoryV2 {
  unsigned version;
  unsigned long long total;
  unsigned long long reserved;
  unsigned long long free;
  unsigned long long used;
};

constexpr int kDoubleValue = 0;
constexpr int kUnsignedValue = 1;
constexpr int kSignedValue = 5;
constexpr int kUnsignedShortValue = 6;

struct FieldValue {
  unsigned field;
  unsigned scope;
  long long timestamp;
  long long latency;
  int type;
  Status status;
  std::uint64_t bits;
};

struct Process {
  unsigned pid;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

constexpr int kUncorrectedErrors = 1;
constexpr int kSinceDriverLoad = 0;
constexpr unsigned kRecoveryActionField = 230;
constexpr int kRecoverByReset = 1;
constexpr int kRecoverByReboot = 2;
constexpr int kRecoverByDrainAndReset = 4;

constexpr unsigned long long kXidEvent = 0x8;
constexpr unsigned kNoInstance = 0xffff'ffff;

struct EventSetRecord;
using EventSet = EventSetRecord*;

struct EventData {
  Device device;
  unsigned long long type;
  unsigned long long xid;
  unsigned gpu_instance;
  unsigned compute_instance;
};

// Unlike the other versions, these two do not hold the struct's size.
constexpr unsigned kGpmSupportVersion = 1;
constexpr unsigned kGpmQueryVersion = 1;

constexpr unsigned kGpmSmActivity = 2;
constexpr unsigned kGpmTensorActivity = 5;
constexpr unsigned kGpmMemoryActivity = 10;
constexpr unsigned kGpmFp64Activity = 11;
constexpr unsigned kGpmPcieSent = 20;
constexpr unsigned kGpmPcieReceived = 21;
constexpr unsigned kGpmNvlinkReceived = 60;
constexpr unsigned kGpmNvlinkSent = 61;

struct GpmSampleRecord;
using GpmSample = GpmSampleRecord*;

struct GpmSupport {
  unsigned version;
  unsigned is_supported;
};

struct GpmMetric {
  unsigned id;
  Status status;
  double value;
  std::array<char*, 3> names;
};

struct GpmQuery {
  unsigned version;
  unsigned count;
  GpmSample earlier;
  GpmSample later;
  std::array<GpmMetric, 1024> metrics;  // The library's array grows with its versions.
};

using Init = Status();
using Shutdown = Status();
using GetCount = Status(unsigned*);
using GetHandle = Status(unsigned, Device*);
using GetMigHandle = Status(Device, unsigned, Device*);
using GetText = Status(Device, char*, unsigned);
using GetOfKind = Status(Device, int, unsigned*);
using GetFields = Status(Device, int, FieldValue*);
using GetProcesses = Status(Device, unsigned*, Process*);
using GetRange = Status(Device, unsigned*, unsigned*);
using SetNumber = Status(Device, unsigned);
using GetEccErrors = Status(Device, int, int, unsigned long long*);
using GetRemappedRows = Status(Device, unsigned*, unsigned*, unsigned*, unsigned*);
using RegisterEvents = Status(Device, unsigned long long, EventSet);
using AwaitEvent = Status(EventSet, EventData*, unsigned);
using TakeGpmSample = Status(Device, GpmSample);
template <class Value>
using Fill = Status(Value*);
template <class Handle>
using Free = Status(Handle);
template <class Value>
using Get = Status(Device, Value*);

}  // namespace jobwarden::nvml
