#pragma once

// The part of NVML's binary interface that we call, so that building needs no CUDA.
// tests/node/nvml_header_check.cpp compares it with NVIDIA's header.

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
template <class Value>
using Get = Status(Device, Value*);

}  // namespace jobwarden::nvml
