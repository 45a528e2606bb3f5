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

  /// Lets go of the cards until the next call, so that they can be reset or split anew.
  nvml::Status release();

 private:
  struct Instance {
    std::string uuid;
    nvml::Device device = nullptr;
  };

  nvml::Status start();
  Result<nvml::Device> device_of(const Gpu& gpu);
  Result<double> core_temperature(nvml::Device device);
  Result<double> field_value(nvml::Device device, unsigned number);
  Result<double> margin(nvml::Device device);
  Result<double> memory_used(nvml::Device device);
  Result<double> memory_used(const Gpu& gpu, nvml::Device card);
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
};

}  // namespace jobwarden
