#pragma once

#include <optional>
#include <string>
#include <vector>

#include "samples/sample_set.hpp"

namespace jobwarden {

/// Readings that do not say when they were taken. Their times count from 0.
struct Undated {
  std::string file;
  std::string format;
  ByName<NodeSamples> nodes;
  Duration length{};        ///< Up to where another such file could begin.
  std::string time_of_day;  ///< Of time 0, as "10:00:00", if that much is known.
};

/// Adds them to the samples, from `start` on or else from where the samples start. Those of one
/// format and node follow each other. Returns a warning for each that `start` did not date.
std::vector<std::string> place_undated(const std::vector<Undated>& all, std::optional<Time> start,
                                       SampleSet& samples);

}  // namespace jobwarden
