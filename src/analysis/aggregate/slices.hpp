#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/aggregate/reach.hpp"
#include "model/samples/reading_limits.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// A track, and the input of the formula that it adds to.
template <class Value>
struct Part {
  const Track<Value>* track;
  std::size_t input;
  const ReadingLimits* limits;
};

/// The readings within the job that their limits rule out.
struct ImpossibleReadings {
  std::size_t count = 0;
  std::size_t first_input = 0;
  double first_value = 0;

  void add(std::size_t input, double value) {
    if (count++ > 0) return;
    first_input = input;
    first_value = value;
  }
};

/// A stretch of one series in which every input has an amount.
struct Slice {
  Span span;  ///< A counter's interval, or the time that a gauge reading stands for.
  Time at;    ///< Decides the bucket: the interval's midpoint, or the reading's time.
};

/// One series, with its parts added up, in time order. A long gauge comes in several stretches, so
/// that the work on it stays in the cache.
struct Slices {
  bool of_counters = false;
  std::size_t inputs = 0;
  std::string_view id;  ///< Of its CPU, socket or GPU.
  std::vector<Slice> slices;
  std::vector<double> amounts;    ///< For each slice, each input's increase or gauge value.
  std::vector<Span> dropped;      ///< Intervals lost to a reset or a glitch.
  ImpossibleReadings impossible;  ///< In the series so far.
  Pace pace = Pace::even;         ///< Within the job.
  std::size_t most_in_all = 0;    ///< No more slices than this are in all stretches together.
  bool is_first = true;
  bool is_last = true;

  std::span<const double> amounts_of(std::size_t slice) const {
    return std::span(amounts).subspan(slice * inputs, inputs);
  }
};

Slices slice_counters(std::span<const Part<std::uint64_t>> parts, std::size_t inputs, Span job,
                      std::span<const Time> node_restarts);

/// `reach` is that of the first part.
void slice_gauges(std::span<const Part<double>> parts, std::size_t inputs, Span job, Reach reach,
                  const std::function<void(Slices&)>& visit);

}  // namespace jobwarden
