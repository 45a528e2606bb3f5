#pragma once

#include <string>

#include "base/core/result.hpp"

namespace jobwarden {

struct Notification {
  std::string event;
  std::string text;  ///< One line, for people.
  std::string json;
};

/// Runs the user's command in a shell, and waits for up to a minute. It outlives a run that ends
/// meanwhile.
Result<void> run_notify_command(const std::string& command, const Notification& notification);

}  // namespace jobwarden
