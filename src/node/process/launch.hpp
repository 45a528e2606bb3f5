#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/core/result.hpp"
#include "base/os/environment.hpp"

namespace jobwarden {

struct LaunchPlan {
  std::vector<std::string> argv;
  Environment environment;
  int terminal = -1;  ///< With one the job gets a process group on it, else a session of its own.
  bool foreground = false;
  bool outlive_hangup = false;     ///< As under nohup.
  bool watch_for_handler = false;  ///< The keeper is to say when the job catches the signal.

  void serialize(auto& archive) {
    archive(argv, environment, terminal, foreground, outlive_hangup, watch_for_handler);
  }
};

/// Starts the job, which dies with this thread. The error is errno.
tl::expected<pid_t, int> launch(const LaunchPlan& plan);

}  // namespace jobwarden
