#pragma once

#include <string>

#include "model/job/profile.hpp"

namespace jobwarden {

/// Bars that start at zero, so that what is steady looks steady. A gap is a space.
std::string sparkline(const Cells& cells, std::size_t width);

}  // namespace jobwarden
