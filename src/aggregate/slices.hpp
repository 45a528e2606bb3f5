#pragma once

#include <span>
#include <vector>

#include "samples/sample_set.hpp"

namespace jobwarden {

/// A track, and the input of the formula that it adds to.
template <class Value>
struct Part {
  const Track<Value>* track;
  std::size_t input;
};

/// A stretch of one series in which every input has an amount.
struct Slice {
  Span span;  ///< A counter's interval, or the time that a gauge reading stands for.
  Time at;    ///< Decides the bucket: the interval's midpoint, or the reading's time.
};

/// One series, with its parts added up, in time order.
struct Slices {
  bool of_counters = false;
  std::size_t inputs = 0;
  std::string_view id;  ///< Of its CPU, socket or GPU.
  std::vector<Slice> slices;
  std::vector<double> amounts;  ///< For each slice, each input's increase or gauge value.
  std::vector<Span> dropped;    ///< Intervals lost to a reset or a glitch.
  std::vector<Span> suspect;    ///< Intervals that count, but may end a glitch of several readings.

  std::span<const double> amounts_of(std::size_t slice) const {
    return std::span(amounts).subspan(slice * inputs, inputs);
  }
};

Slices slice_counters(std::span<const Part<std::uint64_t>> parts, std::size_t inputs,
                      std::span<const Time> node_restarts);

/// `lone_step` is the time that a series' only reading stands for.
Slices slice_gauges(std::span<const Part<double>> parts, std::size_t inputs, Span job,
                    Duration lone_step);

}  // namespace jobwarden
