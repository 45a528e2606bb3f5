#include "analysis/aggregate/derive.hpp"

#include <algorithm>
#include <cmath>

namespace jobwarden {
namespace {

bool lies_inside(Span interval, Span job) {
  return job.contains(interval.start) && job.contains(interval.end);
}

inline bool counts(const Slice& slice, bool of_counters, const Window& window) {
  if (of_counters) return lies_inside(slice.span, window.job);
  return window.keep_late_gauges ? slice.at >= window.job.start : window.job.contains(slice.at);
}

class Bucket {
 public:
  Bucket(const Slices& series, Formula& formula)
      : series_(series), formula_(formula), sums_(series.inputs) {}

  void add(std::size_t slice, Span job) {
    const Duration time = series_.slices[slice].span.overlap(job);
    const bool by_time = !series_.of_counters && series_.pace != Pace::even;
    // Never zero, so that a bucket's only reading keeps its value.
    const double weight = by_time ? to_seconds(std::max(time, Duration(1))) : 1;
    const auto amounts = series_.amounts_of(slice);
    for (std::size_t input = 0; input < sums_.size(); ++input)
      sums_[input] += amounts[input] * weight;
    weight_ += weight;
    duration_ += time;
    if (slices_++ == 0) span_.start = series_.slices[slice].span.start;
    span_.end = series_.slices[slice].span.end;
  }

  void empty_into(DerivedSeries& derived) {
    if (slices_ == 0) return;
    if (!series_.of_counters) {
      for (double& sum : sums_) sum /= weight_;
    }
    if (const auto value = formula_.evaluate(sums_, to_seconds(duration_))) {
      derived.values.push_back(*value);
      derived.spans.push_back(span_);
      if (series_.pace != Pace::even) derived.weights.push_back(duration_);
      derived.covered += duration_;
    }
    std::ranges::fill(sums_, 0.0);
    duration_ = {};
    weight_ = 0;
    slices_ = 0;
  }

 private:
  const Slices& series_;
  Formula& formula_;
  std::vector<double> sums_;
  Duration duration_{};
  double weight_ = 0;
  Span span_;
  int slices_ = 0;
};

DerivedSeries derive_buckets(const Slices& series, Formula& formula, const Window& window,
                             Duration width) {
  DerivedSeries derived;
  Bucket bucket(series, formula);
  std::int64_t open_index = -1;
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Slice& slice = series.slices[at];
    if (!counts(slice, series.of_counters, window)) continue;
    const std::int64_t index = (slice.at - window.job.start) / width;
    if (std::exchange(open_index, index) != index) bucket.empty_into(derived);
    bucket.add(at, window.job);
  }
  bucket.empty_into(derived);
  return derived;
}

DerivedSeries derive_slices(const Slices& series, Formula& formula, const Window window) {
  const std::size_t count = series.slices.size();
  std::vector<double> seconds(formula.is_identity() ? 0 : count);
  for (std::size_t at = 0; at < seconds.size(); ++at)
    seconds[at] = to_seconds(series.slices[at].span.overlap(window.job));
  DerivedSeries derived{formula.is_identity() ? series.amounts : std::vector<double>(count),
                        std::vector<Span>(count)};
  if (!formula.is_identity()) formula.evaluate_all(series.amounts, seconds, derived.values);
  std::size_t kept = 0;
  Duration covered{};
  for (std::size_t at = 0; at < count; ++at) {
    const Slice& slice = series.slices[at];
    if (!counts(slice, series.of_counters, window) || !std::isfinite(derived.values[at])) continue;
    derived.values[kept] = derived.values[at];
    derived.spans[kept++] = slice.span;
    covered += slice.span.overlap(window.job);
  }
  derived.values.resize(kept);
  derived.spans.resize(kept);
  derived.covered = covered;
  return derived;
}

}  // namespace

DerivedSeries derive(const Slices& series, Formula& formula, const Window& window) {
  DerivedSeries derived = window.bucket ? derive_buckets(series, formula, window, *window.bucket)
                                        : derive_slices(series, formula, window);
  if (!window.bucket && series.pace != Pace::even) {
    derived.weights.resize(derived.spans.size());
    std::ranges::transform(derived.spans, derived.weights.begin(),
                           [&](Span span) { return span.overlap(window.job); });
  }
  const auto is_inside = [&](Span interval) { return lies_inside(interval, window.job); };
  derived.dropped = std::ranges::count_if(series.dropped, is_inside);
  return derived;
}

Integral integrate(const Slices& series, Formula& formula, Span job) {
  Integral integral;
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Span span = series.slices[at].span;
    const auto value = formula.is_identity()
                           ? series.amounts[at]
                           : formula.evaluate(series.amounts_of(at), to_seconds(span.length()));
    if (value && std::isfinite(*value)) {
      integral.value += *value * to_seconds(span.overlap(job));
      integral.covered += span.overlap(job);
    }
  }
  return integral;
}

}  // namespace jobwarden
