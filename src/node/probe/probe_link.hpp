#pragma once

#include <optional>
#include <string>

#include "base/os/helper_process.hpp"
#include "node/probe/probe_protocol.hpp"

namespace jobwarden {

/// The supervisor's end of a probe. A probe that dies or falls silent is replaced by one that
/// carries on where it left off. No call waits for the probe.
class ProbeLink {
 public:
  /// `patience`: how long after the time for a reading a probe counts as hung.
  ProbeLink(std::string program, probe::Setup setup, Duration patience);

  int descriptor() const { return helper_ ? helper_->channel.descriptor() : -1; }

  /// When receive() has to be called even if the descriptor is quiet. On the monotonic clock.
  std::optional<Duration> deadline() const;

  void send(const probe::Command& command);
  std::optional<probe::Event> receive();

  /// After the supervisor itself stood still: the probe's silence was not its fault.
  void restart_patience() { heard_at_ = monotonic_now(); }

 private:
  void start();
  probe::Problem replace(std::string_view what_happened);

  std::string program_;
  probe::Setup setup_;
  Duration patience_;
  std::optional<probe::StartSampling> sampling_;
  bool reading_owed_ = false;
  std::optional<HelperProcess> helper_;
  Duration heard_at_{};
  Duration restart_at_{};
  int failures_ = 0;
};

}  // namespace jobwarden
