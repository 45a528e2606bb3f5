#pragma once

#include <string>
#include <vector>

namespace jobwarden {

/// One thing that `doctor` tried.
struct Check {
  std::string kind;  ///< "node", "sensor", "health", "history", "metric", "store" or "self_test".
  std::string name;
  bool ok = false;
  std::string detail;  ///< What was found, or why nothing was.
  std::string fix;     ///< Empty if there is none, or none is needed.
  bool skipped = false;
};

using Checks = std::vector<Check>;

std::string checks_text(const Checks& checks);
std::string checks_json(const Checks& checks);

}  // namespace jobwarden
