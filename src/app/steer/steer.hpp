#pragma once

#include "app/steer/running_jobs.hpp"
#include "base/os/signal_inbox.hpp"

namespace jobwarden {

struct SteeringResult {
  bool succeeded = true;
  std::vector<std::string> lines;  ///< Whole sentences. Tasks that answer alike share one.
};

/// Has every task of these jobs do it, and waits for the answers, or for a signal. Throws Failure
/// if they are another user's.
SteeringResult steer(const std::vector<RunningJob>& jobs, ErrandKind kind,
                     std::optional<Duration> length, const SignalInbox& signals);

}  // namespace jobwarden
