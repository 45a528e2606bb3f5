#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "core/result.hpp"
#include "os/environment.hpp"

namespace jobwarden {

struct LaunchPlan {
  std::vector<std::string> argv;
  Environment environment;
  int terminal = -1;  ///< With one the job gets a process group on it, else a session of its own.
  bool foreground = false;

  void serialize(auto& archive) { archive(argv, environment, terminal, foreground); }
};

/// Starts the job, which dies with this thread. The error is errno.
tl::expected<pid_t, int> launch(const LaunchPlan& plan);

}  // namespace jobwarden
