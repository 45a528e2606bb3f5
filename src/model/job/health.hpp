#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// Whether a cluster's accounting works.
struct Health {
  struct SilentAgent {
    std::string node;
    std::optional<Time> last_sample;
  };
  struct Loss {
    std::string node;
    std::int64_t samples = 0;
  };
  struct Task {
    std::string kind;
    std::string job_id;
    Time due;
    std::optional<std::string> error;
  };

  Time now;
  std::int64_t agents = 0;
  std::vector<SilentAgent> silent_agents;
  std::vector<Loss> losses;  ///< In the last day.
  std::int64_t tasks_due = 0;
  std::optional<Task> oldest_task;
  std::optional<Time> last_hook;
  std::optional<Time> last_backfill;
  std::vector<std::string> problems;  ///< Empty if all is well.
};

}  // namespace jobwarden
