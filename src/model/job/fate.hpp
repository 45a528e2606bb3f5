#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/core/names.hpp"
#include "base/core/time.hpp"
#include "model/job/progress.hpp"

namespace jobwarden {

enum class CauseKind : std::uint8_t {
  time_limit,
  preempted,
  node_failure,
  out_of_memory,
  gpu_out_of_memory,
  exception,
  signal,
  hang,
  hangup,
  gpu_fault
};
inline constexpr auto cause_name = name_values<CauseKind>(
    "time_limit", "preempted", "node_failure", "out_of_memory", "gpu_out_of_memory", "exception",
    "signal", "hang", "hangup", "gpu_fault");

/// Why a job stopped before it was done.
struct JobCause {
  CauseKind kind = CauseKind::signal;
  std::string text;
  std::optional<std::string> message;  ///< An exception's first line, which can hold secrets.

  std::string full_text() const { return message ? text + ": " + *message : text; }
  bool operator==(const JobCause&) const = default;
};

/// With the words that fit when no more is known than the kind.
JobCause plain_cause(CauseKind kind);

struct LastCheckpoint {
  Time time;
  std::optional<std::string> path;
  std::optional<Duration> work_after;  ///< Known once the guard has seen the job end.

  bool operator==(const LastCheckpoint&) const = default;
};

/// What became of a job, beyond its state.
struct Fate {
  std::optional<JobCause> cause;
  std::optional<LastCheckpoint> last_checkpoint;
  int retries = 0;
  std::optional<int> requeues;  ///< How often the scheduler had started the job before.
  Progress progress;

  /// Takes from another witness what this one does not know.
  void fill_in(const Fate& other);
  /// For others' eyes.
  Fate without_secrets() const;
  bool has_secrets() const { return cause && cause->message; }
  bool operator==(const Fate&) const = default;
};

}  // namespace jobwarden
