#include "guard/supervisor/probe_setup.hpp"

#include <algorithm>

namespace jobwarden {

using namespace std::chrono_literals;

probe::Setup probe_setup(const GuardOptions& options, const Environment& environment,
                         const std::string& sysroot) {
  // The fallback must have its turn well before the telemetry counts as lost.
  const Duration timeout = options.effective_telemetry_timeout();
  probe::Setup setup{.look_for_gpus = options.device.kind != DeviceChoice::Kind::cpu,
                     .request = {.named = options.gpus, .cuda_index = options.device.index},
                     .sensors = {.sysroot = sysroot,
                                 .nvml = {.start_limit = std::min<Duration>(timeout * 2 / 3, 60s),
                                          .read_limit = std::min<Duration>(timeout / 4, 2s)},
                                 .simulation_start = monotonic_now()}};
  setup.request.read_environment(environment);
  if (options.enabled && setup.look_for_gpus) {
    setup.sensors.simulation = options.simulation;
    setup.poll_interval = options.poll_interval;
  }
  setup.polls_power = options.cap_power;
  if (options.hang_timeout)
    setup.use_interval = std::clamp<Duration>(*options.hang_timeout / 4, 20ms, 1s);
  return setup;
}

Duration probe_patience(const GuardOptions& options) {
  return std::min<Duration>(options.effective_telemetry_timeout() / 2, 15s);
}

}  // namespace jobwarden
