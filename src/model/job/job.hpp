#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/core/names.hpp"
#include "base/core/time.hpp"
#include "model/job/fate.hpp"
#include "model/job/request.hpp"

namespace jobwarden {

enum class JobState : std::uint8_t {
  running,
  completed,
  failed,
  cancelled,
  timeout,
  thermal_abort,
  telemetry_lost,
  interrupted,
  unknown
};
inline constexpr auto state_name =
    name_values<JobState>("running", "completed", "failed", "cancelled", "timeout", "thermal_abort",
                          "telemetry_lost", "interrupted", "unknown");

constexpr bool is_ended_by_guard(JobState state) {
  return state == JobState::thermal_abort || state == JobState::telemetry_lost;
}

using Tags = std::map<std::string, std::string>;

/// Refuses keys that are not plain words, values that are not printable, and too much of either.
Result<void> check_tags(const Tags& tags);

struct Job {
  std::string id;
  std::string cluster = "local";
  std::optional<std::string> user;
  std::optional<std::string> project;
  std::vector<std::string> nodes;
  Span span;
  JobState state = JobState::unknown;
  std::optional<int> exit_code;
  std::optional<std::string> name;     ///< The user's, or else the scheduler's.
  std::optional<std::string> command;  ///< Only on request: arguments can hold secrets.
  std::optional<std::string> run;      ///< Tells one `run` from the others with the same id.
  std::optional<std::string> part_of;  ///< The scheduler's job, if `id` is that of a step.
  Fate fate;
  Tags tags;
  Request request;

  /// Nothing for samples that have no times, or only one.
  std::optional<Duration> duration() const {
    return state == JobState::unknown && span.start == span.end ? std::nullopt
                                                                : std::optional(span.length());
  }
  std::optional<double> seconds() const {
    return duration() ? std::optional(to_seconds(span.length())) : std::nullopt;
  }

  /// From its submission to its start.
  std::optional<Duration> queue_wait() const {
    if (!request.submitted) return std::nullopt;
    return std::max(Duration::zero(), request.granted.value_or(span.start) - *request.submitted);
  }

  bool operator==(const Job&) const = default;
};

/// "<id>-<start>", with every character of the id that could leave a folder replaced.
std::string file_stem(const Job& job);

/// A value for Job::run, made of these bits.
std::string run_name(std::uint64_t bits);

}  // namespace jobwarden
