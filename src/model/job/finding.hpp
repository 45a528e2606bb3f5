#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/core/names.hpp"

namespace jobwarden {

/// In rising order.
enum class Severity : std::uint8_t { info, warning, critical };
inline constexpr auto severity_name = name_values<Severity>("info", "warning", "critical");

struct Finding {
  std::string rule;
  Severity severity = Severity::warning;
  std::string message;  ///< What was seen, with its numbers.
  std::string action;
  std::map<std::string, double> evidence;
  std::vector<std::string> where;  ///< The nodes or GPUs concerned, the worst first; at most 32.

  bool operator==(const Finding&) const = default;
};

}  // namespace jobwarden
