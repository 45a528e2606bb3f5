#pragma once

#include <functional>
#include <future>

#include "base/os/signal_inbox.hpp"
#include "node/probe/probe_link.hpp"

namespace jobwarden {

/// The supervisor's waits for the probe, at times when no job runs. Of the probe's other events,
/// only problems and faults are passed on.
class LastReadings {
 public:
  using Hear = std::function<void(const probe::Event&)>;

  LastReadings(ProbeLink& probe, Hear hear) : probe_(probe), hear_(std::move(hear)) {}

  /// A job can die of a fault before the next look would have found that.
  void await_faults();
  /// Or until the run is cancelled.
  void sample_until(const std::future<void>& enough, const SignalInbox& signals);
  /// The monotonic time of the last sample, if it came.
  std::optional<Duration> finish_sampling();

 private:
  /// The first event for which `is_it` holds.
  std::optional<probe::Event> await(Duration limit, bool (*is_it)(const probe::Event&));

  ProbeLink& probe_;
  Hear hear_;
};

}  // namespace jobwarden
