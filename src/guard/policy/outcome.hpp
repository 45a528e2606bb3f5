#pragma once

#include <optional>

#include "model/job/job.hpp"

namespace jobwarden {

constexpr int kExitThermalAbort = 2;
constexpr int kExitTelemetryLost = 3;
constexpr int kExitTimeLimit = 124;  // As `timeout` has it.

struct Outcome {
  JobState state = JobState::unknown;
  int exit_code = 0;
  std::optional<CauseKind> cause;  ///< If it was the guard that ended the job.
};

}  // namespace jobwarden
