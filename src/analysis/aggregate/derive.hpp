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

/// Step 1: applies the formula to each time bucket of one series.
class Deriver {
 public:
  explicit Deriver(Window window) : window_(window) {}

  const Window& window() const { return window_; }
  /// The values of the buckets that end in this stretch.
  DerivedSeries derive(const Slices& series, Formula& formula);

 private:
  struct Bucket {
    std::int64_t index = -1;
    Duration duration{};
    double weight = 0;
    Span span;
  };

  DerivedSeries derive_buckets(const Slices& series, Formula& formula, Duration width);
  void add_to_bucket(const Slices& series, std::size_t slice);
  void close_bucket(const Slices& series, Formula& formula, DerivedSeries& derived);

  Window window_;
  Bucket open_;
  std::vector<double> sums_;  // Of the open bucket, for each input.
};

struct Integral {
  double value = 0;  ///< The formula's unit times seconds.
  Duration covered{};
};

/// Adds the formula's integral over the job. A slice that straddles an end counts pro rata.
Integral integrate(const Slices& series, Formula& formula, Span job, Integral so_far);

}  // namespace jobwarden
