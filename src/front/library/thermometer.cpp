#include "front/library/thermometer.hpp"

#include <unistd.h>

#include <algorithm>

#include "front/library/helper_program.hpp"
#include "guard/policy/heat.hpp"
#include "guard/supervisor/probe_setup.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

Thermometer::Thermometer(GuardOptions options, std::function<void()> while_waiting)
    : options_(std::move(options)), while_waiting_(std::move(while_waiting)) {
  options_.telemetry_timeout = 30s;
  options_.poll_interval = 1s;
}

bool Thermometer::await(const std::function<bool(const probe::Event&)>& take) {
  const Duration deadline = monotonic_now() + options_.effective_telemetry_timeout();
  while (probe_ && monotonic_now() < deadline) {
    while (const auto event = probe_->receive()) {
      if (take(*event)) return true;
    }
    if (!wait_readable({probe_->descriptor()}, 100ms) && while_waiting_) while_waiting_();
  }
  return false;
}

Result<std::vector<Gpu>> Thermometer::list() {
  // A fork of the host must not share its parent's probe.
  if (owner_ == ::getpid() && !gpus_.empty()) return gpus_;
  owner_ = ::getpid();
  gpus_.clear();
  probe::Setup setup = probe_setup(options_, current_environment(), "/");
  setup.poll_interval.reset();
  probe_.emplace(find_helper_program(), setup, probe_patience(options_));

  std::optional<std::string> error = "the sensors do not answer";
  await([&](const probe::Event& event) {
    if (const auto* inventory = std::get_if<probe::Inventory>(&event)) {
      seen_ = gpus_ = inventory->all;
      error.reset();
    } else if (const auto* none = std::get_if<probe::NoGpu>(&event)) {
      error = none->error;
      seen_ = none->all;
    }
    return !std::holds_alternative<probe::Problem>(event);
  });
  if (gpus_.empty()) probe_.reset();
  if (error) return because("{}", *error);
  return gpus_;
}

void Thermometer::watch(std::vector<std::string> gpus) {
  options_.gpus = std::move(gpus);
  gpus_.clear();
}

Result<probe::GpuTemperature> Thermometer::read() {
  const auto gpus = list();
  if (!gpus) return tl::unexpected(gpus.error());
  if (!probe_) return because("no GPU found");
  const Duration asked_at = monotonic_now();
  probe_->send(probe::ReadNow{});
  Result<probe::GpuTemperature> reading = because("the sensors do not answer");
  const bool answered = await([&](const probe::Event& event) {
    const auto* temperatures = std::get_if<probe::Temperatures>(&event);
    // An answer to a call that was interrupted is too old.
    if (temperatures == nullptr || temperatures->read_at < asked_at) return false;
    reading = std::ranges::max(temperatures->gpus, {}, [&](const probe::GpuTemperature& one) {
      const Heat heat = judge(one, options_.thresholds).heat;
      return std::tuple(heat == Heat::unknown, heat, one.core_c);
    });
    return true;
  });
  if (!answered) gpus_.clear();
  if (reading && !reading->core_c && !reading->asleep) return because("{}", reading->problem);
  return reading;
}

}  // namespace jobwarden
