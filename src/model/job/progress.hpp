#pragma once

#include <optional>

namespace jobwarden {

/// Steps or tokens, as the job has reported them.
struct Count {
  std::optional<double> highest;
  std::optional<double> done;        ///< In this run. A job that resumes does not begin at zero.
  std::optional<double> per_second;  ///< While it was neither starting nor paused.

  bool operator==(const Count&) const = default;
};

struct Progress {
  Count steps;
  Count tokens;
  std::optional<double> loss;  ///< The latest, if that was a number.

  bool operator==(const Progress&) const = default;
};

inline std::optional<double> joules_for_each(const Count& count, std::optional<double> joules) {
  if (!joules || !count.done || *count.done <= 0) return std::nullopt;
  return *joules / *count.done;
}

}  // namespace jobwarden
