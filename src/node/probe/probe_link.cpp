#include "node/probe/probe_link.hpp"

#include "base/os/wire.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

ProbeLink::ProbeLink(std::string program, probe::Setup setup, Duration patience)
    : program_(std::move(program)), setup_(std::move(setup)), patience_(patience) {
  start();
}

void ProbeLink::start() {
  SpawnOptions options{.program = program_};
  if (setup_.overflow >= 0) options.passed.push_back(setup_.overflow);
  helper_ = start_helper("probe", options);
  helper_->channel.send(to_wire(setup_));
  if (sampling_) helper_->channel.send(to_wire(probe::Command(*sampling_)));
  if (reading_owed_) helper_->channel.send(to_wire(probe::Command(probe::ReadNow{})));
  restart_patience();
}

std::optional<Duration> ProbeLink::deadline() const {
  if (!helper_) return restart_at_;
  if (!setup_.poll_interval || (!setup_.inventory && !setup_.sensors.simulation))
    return std::nullopt;
  return heard_at_ + *setup_.poll_interval + patience_;
}

void ProbeLink::send(const probe::Command& command) {
  if (const auto* start = std::get_if<probe::StartSampling>(&command)) {
    sampling_ = *start;
    setup_.job_has_begun = true;
  }
  if (std::holds_alternative<probe::StopTemperatures>(command)) setup_.poll_interval.reset();
  if (std::holds_alternative<probe::ReadNow>(command)) reading_owed_ = true;
  if (helper_) helper_->channel.send(to_wire(command));
}

probe::Problem ProbeLink::replace(std::string_view what_happened) {
  helper_.reset();
  // One failure may be chance. After more, NVML is the suspect, and restarts must not spin.
  const int factor = (1 << std::min(failures_++, 6)) - 1;
  restart_at_ = monotonic_now() + std::min<Duration>(20ms * factor, patience_ / 2);
  setup_.sensors.nvml.distrust_until = monotonic_now() + 10s * factor;
  return {fmt::format("the probe process {} and was replaced", what_happened)};
}

std::optional<probe::Event> ProbeLink::receive() {
  if (!helper_) {
    if (monotonic_now() < restart_at_) return std::nullopt;
    try {
      start();
    } catch (const Failure&) {
      return replace("could not be started");
    }
  }
  if (!helper_) return std::nullopt;
  const auto message = helper_->channel.receive();
  if (!message) {
    if (helper_->channel.closed()) return replace("died");
    if (monotonic_now() >= deadline().value_or(Duration::max())) return replace("hung");
    return std::nullopt;
  }
  auto event = from_wire<probe::Event>(*message);
  if (const auto* inventory = std::get_if<probe::Inventory>(&event)) setup_.inventory = *inventory;
  if (std::holds_alternative<probe::NoGpu>(event)) setup_.look_for_gpus = false;
  if (std::holds_alternative<probe::Temperatures>(event)) reading_owed_ = false;
  if (!std::holds_alternative<probe::GpuLoads>(event) &&
      !std::holds_alternative<probe::Faults>(event))
    restart_patience();
  return event;
}

}  // namespace jobwarden
