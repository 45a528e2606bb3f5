#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/job/profile.hpp"

/// Runs that have the same node or GPU at the same time each measure all of it.
namespace jobwarden {

/// One run's hold on its nodes, or on its GPUs.
struct UnitClaim {
  Span span;
  std::vector<std::string> units;
  double share = 1;  ///< Of each unit.
  std::optional<double> joules;
  /// Gives the course of the power over the span, on any scale. Empty if that is unknown.
  std::function<Cells()> load_power;
};

/// What totals count of a claim.
struct CountedPart {
  double of_time = 1;
  double of_energy = 1;

  bool operator==(const CountedPart&) const = default;
};

/// For each claim. Together they count no more than the whole of any unit at any time.
std::vector<CountedPart> counted_parts(std::span<const UnitClaim> claims);

}  // namespace jobwarden
