#pragma once

#include <optional>
#include <set>
#include <span>

#include "model/samples/shares.hpp"

namespace jobwarden {

/// What a job holds of something that comes in equal units: a node's CPUs, or a GPU's instances.
struct Claim {
  Span span;
  std::set<int> units;      ///< Those that are known to be its,
  int count = 0;            ///< or else their number.
  bool takes_rest = false;  ///< Neither is known, so it has what the others leave.
};

/// The share of `own` at each moment of its time. A unit is divided evenly among its holders, and
/// claims beyond the capacity shrink in proportion, so the shares of one moment never exceed 1.
/// `alone` applies while nobody else is there, if it is given.
Shares divide(const Claim& own, std::span<const Claim> others, int capacity,
              std::optional<double> alone = std::nullopt);

}  // namespace jobwarden
