#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// A value for each of the equal cells into which a job's time is cut. NaN where there is none.
using Cells = std::vector<float>;

/// Of those that have a value; NaN if none has.
inline double mean_of(std::span<const float> cells) {
  double sum = 0;
  double count = 0;
  for (const float cell : cells) {
    if (std::isnan(cell)) continue;
    sum += cell;
    ++count;
  }
  return count == 0 ? std::nan("") : sum / count;
}

/// One metric on one GPU, or averaged over its series on one node.
struct ProfileRow {
  std::string node;
  std::string name;  ///< For people: "n1", "n1 GPU 2".
  Cells cells;
  int series = 0;
  std::int64_t values = 0;  ///< Of the series that has the most.
  double coverage = 0;
  double least = 0;              ///< The lowest value, which a cell's mean can hide.
  double most = 0;               ///< And the highest.
  bool includes_others = false;  ///< It describes other people's jobs too.

  bool operator==(const ProfileRow&) const = default;
};

struct MetricProfile {
  std::vector<ProfileRow> rows;
  Duration widest_value{};  ///< How far an event can reach into the cells around it.
  /// The extremes of any series in each cell, which its mean hides. Infinite where there is none.
  Cells least;
  Cells most;

  bool operator==(const MetricProfile&) const = default;
};

/// Each metric by node and time: what plots and findings are made from. Too large to store.
struct Profile {
  std::size_t cells = 0;
  std::map<std::string, MetricProfile, std::less<>> metrics;
  std::vector<Span> left_out;  ///< See times_not_to_judge().
  /// If there are such times: the metrics again, from only the values that touch none.
  std::map<std::string, MetricProfile, std::less<>> unpaused;
  std::map<std::string, int> cpus;  ///< The job's on each node; 0 if unknown.
  std::int64_t gpus = 0;            ///< All that have readings.

  bool operator==(const Profile&) const = default;
};

}  // namespace jobwarden
