#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// One line of InfluxDB's line protocol.
struct ProtocolLine {
  std::string measurement;
  std::map<std::string, std::string, std::less<>> tags;
  /// Numbers as written, without their "i" or "u". Texts and booleans are left out.
  std::vector<std::pair<std::string, std::string_view>> fields;
  std::string_view time;  ///< Empty if it has none.
};

Result<ProtocolLine> parse_protocol_line(std::string_view line);

}  // namespace jobwarden
