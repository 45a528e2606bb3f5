#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

struct GpuRow {
  Time time;
  std::size_t line = 0;
  std::uint32_t block = 0;         ///< Goes up at each header and each date line.
  std::uint32_t dates_before = 0;  ///< The number of date lines above it.
  std::uint32_t model = 0;         ///< The same for rows with the same name of the card.
};

/// The rows of a log that name the same card, or that name none, in the order of the file.
struct GpuRows {
  void add(const GpuRow& row, const ByName<double>& values);
  ByName<double> values_at(std::size_t row) const;

  std::string uuid;
  std::string label;  ///< Its index, or what else the log calls it. Empty if the rows do not say.
  std::vector<GpuRow> rows;
  ByName<std::vector<double>> columns;  ///< As long as `rows`, with NaN for a missing reading.
};

/// The most cards that we believe a sweep of unnamed rows to cover.
inline constexpr std::size_t kMostGpusInSweep = 16;

/// Tells unnamed cards apart by their place in the sweep, which is one row for each card. A sweep
/// shows in the rows' times, in repeated headers, or in the cards' names. Throws Failure with the
/// line if sweeps differ.
std::vector<GpuRows> split_by_place(const GpuRows& all, bool have_times, const std::string& file);

/// In time order, without repeated rows. Throws Failure with the line if the rows cover some time
/// twice with different readings.
ByName<GaugeTrack> tracks_of(const GpuRows& card, const std::string& file);

}  // namespace jobwarden
