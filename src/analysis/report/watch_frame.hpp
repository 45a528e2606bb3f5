#pragma once

#include <limits>
#include <span>
#include <string>

#include "model/job/run_status.hpp"

namespace jobwarden {

struct FrameStyle {
  std::size_t columns = 80;
  std::size_t rows = std::numeric_limits<std::size_t>::max();
  bool in_colour = false;
};

/// Lines that fit, without their ends. What matters least is left out first.
std::vector<std::string> watch_frame(std::span<const WatchedJob> jobs, const FrameStyle& style);

}  // namespace jobwarden
