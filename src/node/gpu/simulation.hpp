#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// Made-up temperatures for a rehearsal. Each holds from its time until the next.
struct Simulation {
  std::vector<std::pair<Duration, double>> steps;

  /// "0:60,3:92,6:70", in second:°C.
  static Result<Simulation> parse(std::string_view text);
  double celsius_at(Duration elapsed) const;

  void serialize(auto& archive) { archive(steps); }
};

}  // namespace jobwarden
