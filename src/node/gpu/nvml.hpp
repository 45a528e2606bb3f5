#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

#include "base/os/shared_library.hpp"
#include "node/gpu/gpu_driver.hpp"
#include "node/gpu/nvml_abi.hpp"

namespace jobwarden {

/// NVIDIA's management library, loaded on first use and again after a failure. Any call may hang.
class Nvml {
 public:
  /// Empty if there is no library, no driver or no GPU; an error if there is one that fails.
  Result<std::vector<Gpu>> list();

  /// The temperatures; with `all_figures` also the rest.
  GpuReading read(const Gpu& gpu, bool all_figures);

  std::vector<GpuProcess> processes(const Gpu& gpu);

  Result<PowerLimit> power_limit(const Gpu& gpu);
  Result<void> set_power_limit(const Gpu& gpu, double watts);

  // nvml_activity.cpp
  GpuActivity read_activity(const Gpu& gpu);
  // nvml_faults.cpp
  GpuHealth health(const Gpu& gpu);
  std::vector<CardFault> take_xids(const std::vector<Gpu>& gpus);

  /// Lets go of the cards until the next call, so that they can be reset or split anew.
  nvml::Status release();

 private:
  struct Instance {
    std::string uuid;
    nvml::Device device = nullptr;
  };

  struct MemoryUse {
    Result<double> used;
    Result<double> total;
  };
  /// GPM's figures are the difference between two samples.
  struct Meter {
    nvml::GpmSample earlier = nullptr;
    nvml::GpmSample later = nullptr;
    std::optional<Duration> sampled_at;
  };

  static tl::unexpected<Error> failure(nvml::Status status);
  /// By reference: `value` is filled in by the call that gives `status`, in either order.
  template <class Number>
  static Result<double> figure(nvml::Status status, const Number& value) {
    if (status != nvml::kSuccess) return failure(status);
    return static_cast<double>(value);
  }

  nvml::Status start();
  Result<nvml::Device> device_of(const Gpu& gpu);
  Result<double> core_temperature(nvml::Device device);
  Result<double> field_value(nvml::Device device, unsigned number);
  Result<double> margin(nvml::Device device);
  Result<double> watts(const char* symbol, nvml::Device device);
  Result<double> clock(nvml::Device device, int kind);
  MemoryUse memory_use(nvml::Device device);
  MemoryUse memory_use(const Gpu& gpu, nvml::Device card);
  Result<Meter> open_meter(const Gpu& gpu, nvml::Device device);
  void free_meters();
  std::vector<Instance> instances(nvml::Device card);
  std::vector<pid_t> pids(nvml::Device device);
  std::string text(const char* symbol, nvml::Device device);
  Gpu describe(nvml::Device device, int index);

  /// Calls the first of these symbols that the library has.
  template <class Function, class... Arguments>
  nvml::Status call(std::initializer_list<const char*> symbols, Arguments... arguments);

  std::optional<SharedLibrary> library_;
  bool started_ = false;
  std::map<int, nvml::Device> devices_;
  std::map<int, Result<Meter>> meters_;
  nvml::EventSet events_ = nullptr;
  std::map<nvml::Device, int> listened_to_;
};

template <class Function, class... Arguments>
nvml::Status Nvml::call(std::initializer_list<const char*> symbols, Arguments... arguments) {
  for (const char* symbol : symbols) {
    auto* function = library_ ? library_->find<Function>(symbol) : nullptr;
    if (function == nullptr) continue;
    const nvml::Status status = function(arguments...);
    if (status == nvml::kUninitialized) started_ = false;
    return status;
  }
  return nvml::kFunctionNotFound;
}

}  // namespace jobwarden
