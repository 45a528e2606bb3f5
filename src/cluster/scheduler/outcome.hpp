#pragma once

#include <algorithm>
#include <array>
#include <csignal>
#include <optional>

#include "base/core/text.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// Slurm's exit status for a job that ran out of memory. 125 is no signal.
constexpr std::string_view kSlurmOutOfMemory = "0:125";

/// The cause that one of Slurm's job states names.
inline std::optional<JobCause> slurm_cause(std::string_view state) {
  if (state == "TIMEOUT" || state == "DEADLINE") return plain_cause(CauseKind::time_limit);
  if (state == "NODE_FAIL" || state == "BOOT_FAIL") return plain_cause(CauseKind::node_failure);
  if (state == "PREEMPTED") return plain_cause(CauseKind::preempted);
  if (state == "OUT_OF_MEMORY") return plain_cause(CauseKind::out_of_memory);
  return std::nullopt;
}

/// From Slurm's "code:signal", as a shell would report it.
inline std::optional<int> slurm_exit_code(std::string_view text) {
  const auto parts = split(text, ':');
  const auto code = parse_number<std::uint8_t>(parts.front());
  const auto signal = parse_number<std::uint8_t>(parts.back());
  if (parts.size() != 2 || !code || !signal) return std::nullopt;
  return *code == 0 && *signal != 0 ? 128 + *signal : *code;
}

/// By an exit code alone, in which Slurm's time limit looks like a cancellation. PBS adds 256 to a
/// signal, and gives its own reasons as negative numbers.
inline void set_outcome(int status, JobNotice& notice) {
  constexpr int kPbsWalltime = -29;
  constexpr std::array kPbsMemory{-26, -27};
  constexpr std::array kPbsReruns{-3, -4, -5, -6, -11, -12, -14, -15, -16, -18, -20};
  const int code = status > 256 ? status - 128 : status;
  notice.exit_code = code < 0 ? std::nullopt : std::optional(code);
  notice.state = code == 0 ? JobState::completed : JobState::failed;
  if (code == 128 + SIGTERM) notice.state = JobState::cancelled;
  notice.fate.cause.reset();
  if (code == kPbsWalltime) {
    notice.state = JobState::timeout;
    notice.fate.cause = plain_cause(CauseKind::time_limit);
  }
  if (std::ranges::count(kPbsMemory, code) > 0)
    notice.fate.cause = plain_cause(CauseKind::out_of_memory);
  if (std::ranges::count(kPbsReruns, code) > 0) notice.state = JobState::interrupted;
}

}  // namespace jobwarden
