#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "guard/policy/guard_options.hpp"
#include "node/probe/probe_link.hpp"

namespace jobwarden {

/// Reads the GPUs that the options name, on demand. It does so through a probe process, so
/// that a driver can neither hang nor crash nor print into the library's host.
class Thermometer {
 public:
  /// `while_waiting`, if set, is called ten times a second during a slow answer.
  Thermometer(GuardOptions options, std::function<void()> while_waiting);

  /// All of the machine's GPUs. An error if it has one that is wanted but cannot be read.
  Result<std::vector<Gpu>> list();

  /// What list() last saw, even if the wanted card was not among them.
  const std::vector<Gpu>& seen() const { return seen_; }

  void watch(std::vector<std::string> gpus);

  /// Of the hottest. The reading has a core temperature, unless all are asleep.
  Result<probe::GpuTemperature> read();

 private:
  /// Passes the probe's events to `take` until it returns true. False on a time-out.
  bool await(const std::function<bool(const probe::Event&)>& take);

  GuardOptions options_;
  std::function<void()> while_waiting_;
  std::optional<ProbeLink> probe_;
  pid_t owner_ = 0;
  std::vector<Gpu> gpus_;
  std::vector<Gpu> seen_;
};

}  // namespace jobwarden
