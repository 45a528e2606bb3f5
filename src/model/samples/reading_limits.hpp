#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace jobwarden {

/// What the readings of a gauge or a counter can be. Any other is missing data.
struct ReadingLimits {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::uint64_t> stops_at;  ///< Where a counter stays once it is full.

  bool allows(double level) const { return least <= level && level <= most; }
  bool is_top(std::uint64_t count) const { return std::ranges::count(stops_at, count) > 0; }
};

}  // namespace jobwarden
