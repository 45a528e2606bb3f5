#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "model/job/profile.hpp"

namespace jobwarden {

/// The course of a node or GPU.
struct PlotRow {
  std::string name;
  std::int64_t members = 1;  ///< Above 1, it is the mean of that many.
  Cells cells;

  bool operator==(const PlotRow& other) const;
};

/// One metric over the job's time, in its stored unit.
struct Timeline {
  std::string metric;
  std::int64_t members = 0;  ///< The nodes or GPUs behind it.
  Cells median;
  Cells lowest;  ///< Of the members' means. Empty for one member or with `each`, as is `highest`.
  Cells highest;
  std::vector<PlotRow> each;  ///< Of a few members.
  Cells least;  ///< Of any series' single values. Empty in plots of format 1, as is `most`.
  Cells most;

  bool operator==(const Timeline& other) const;
};

/// One metric by node or GPU and time. The row furthest below the median is first.
struct HeatMap {
  std::string metric;
  std::vector<PlotRow> rows;

  bool operator==(const HeatMap&) const = default;
};

/// What one node can do at most.
struct Peaks {
  std::optional<double> gflops;
  std::optional<double> memory_gb_s;

  bool operator==(const Peaks&) const = default;
};

constexpr std::size_t kMostTimelines = 64;

/// The downsampled series that are stored with a job.
struct Plots {
  std::vector<Timeline> timelines;
  std::vector<HeatMap> heat_maps;
  Peaks peaks;

  bool operator==(const Plots&) const = default;
};

// Plots keep only the leading bits of a float's 23-bit fraction, so that they compress well.
constexpr unsigned kTimelineBitsDropped = 12;  // Within 0.025 %.
constexpr unsigned kHeatBitsDropped = 17;      // Within 0.8 %.

inline std::uint32_t coarse_code(float value, unsigned bits_dropped) {
  if (std::isnan(value)) value = std::numeric_limits<float>::quiet_NaN();
  return (std::bit_cast<std::uint32_t>(value) + (1U << (bits_dropped - 1))) >> bits_dropped;
}

inline float from_coarse_code(std::uint32_t code, unsigned bits_dropped) {
  return std::bit_cast<float>(code << bits_dropped);
}

}  // namespace jobwarden
