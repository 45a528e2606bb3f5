#pragma once

#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "model/job/plots.hpp"

namespace jobwarden {

/// A few kilobytes for the store: a format byte, the plain size, and then through zlib each
/// series as the differences between the coarse codes of its cells.
std::string encode_plots(const Plots& plots);

Result<Plots> decode_plots(std::string_view bytes);

}  // namespace jobwarden
