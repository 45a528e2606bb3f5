#pragma once

#include "analysis/import/gpu_rows.hpp"

namespace jobwarden {

/// The most cards that we believe a sweep of unnamed rows to cover.
inline constexpr std::size_t kMostGpusInSweep = 16;

/// Tells unnamed cards apart by their place in the sweep, which is one row for each card. A sweep
/// shows in the rows' times, in repeated headers, or in the cards' names. Throws Failure with the
/// line if sweeps differ.
std::vector<GpuRows> split_by_place(const GpuRows& all, bool have_times, const std::string& file);

}  // namespace jobwarden
