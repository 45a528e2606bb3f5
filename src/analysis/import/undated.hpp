#pragma once

#include <optional>
#include <string>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

class Import;

/// A node's readings that say how far apart they were taken, but not when. Their times count from
/// 0.
struct Undated {
  std::string file;
  std::string node;
  NodeSamples tracks;
  std::optional<Duration> length;  ///< If the readings do not reach to both ends.
};

/// Adds the import's undated readings to its samples, from `start` on or else from where the
/// samples start.
void place_undated(std::optional<Time> start, Import& import);

/// Adds the import's rows without times. They are spread over the job, so that each counts the
/// same, and marked, so that nothing is made of those times.
void place_untimed(std::optional<Time> start, std::optional<Time> end, Import& import);

}  // namespace jobwarden
