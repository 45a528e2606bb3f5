#pragma once

#include <optional>
#include <vector>

#include "analysis/aggregate/slices.hpp"
#include "model/samples/formula.hpp"

namespace jobwarden {

struct Window {
  Span job;
  std::optional<Duration> bucket;  ///< Without one, each slice is its own bucket.
  /// An archive holds only its job's values, though the last may be stamped after the job's end.
  bool keep_late_gauges = false;
};

struct DerivedSeries {
  std::vector<double> values;  ///< One for each bucket that has a value.
  std::vector<Span> spans;     ///< The time that each stands for.
  /// How much of that is within the job and has readings. Empty if the pace is even.
  std::vector<Duration> weights;
  Duration covered{};       ///< The part of the job's time behind those values.
  std::size_t dropped = 0;  ///< Intervals inside the job lost to resets.
};

/// Step 1: applies the formula to each time bucket.
DerivedSeries derive(const Slices& series, Formula& formula, const Window& window);

struct Integral {
  double value = 0;  ///< The formula's unit times seconds.
  Duration covered{};
};

/// Integrates the formula over the job. A slice that straddles an end counts pro rata.
Integral integrate(const Slices& series, Formula& formula, Span job);

}  // namespace jobwarden
