#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// How a series' values are spread over time, which decides what each weighs.
enum class Pace : std::uint8_t {
  even,      ///< All weigh the same.
  uneven,    ///< In the mean, each weighs its time.
  changing,  ///< The step changes for a while, so in the median too.
};

/// Which of the distances between readings belong to a stretch with a wider step than elsewhere, as
/// opposed to gaps and jitter. Empty if none does.
std::vector<bool> find_wider_steps(std::span<const Duration> distances);

/// Whether each distance is either the one step, to within a tenth, or a gap.
bool is_one_step_with_gaps(std::span<const Duration> distances);

constexpr bool is_gap(Duration distance, Duration step) { return distance - step > step / 2; }

}  // namespace jobwarden
