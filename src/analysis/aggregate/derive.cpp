#include "analysis/aggregate/derive.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace jobwarden {
namespace {

bool lies_inside(Span interval, Span job) {
  return job.contains(interval.start) && job.contains(interval.end);
}

inline bool counts(const Slice& slice, bool of_counters, const Window& window) {
  if (of_counters) return lies_inside(slice.span, window.job);
  return window.keep_late_gauges ? slice.at >= window.job.start : window.job.contains(slice.at);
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

void Deriver::add_to_bucket(const Slices& series, std::size_t slice) {
  const Span span = series.slices[slice].span;
  const Duration time = span.overlap(window_.job);
  const bool by_time = !series.of_counters && series.pace != Pace::even;
  // Never zero, so that a bucket's only reading keeps its value.
  const double weight = by_time ? to_seconds(std::max(time, Duration(1))) : 1;
  const auto amounts = series.amounts_of(slice);
  for (std::size_t input = 0; input < sums_.size(); ++input)
    sums_[input] += amounts[input] * weight;
  open_.span = {open_.weight == 0 ? span.start : open_.span.start, span.end};
  open_.weight += weight;
  open_.duration += time;
}

void Deriver::close_bucket(const Slices& series, Formula& formula, DerivedSeries& derived) {
  const Bucket bucket = std::exchange(open_, {});
  if (bucket.weight == 0) return;
  if (!series.of_counters) {
    for (double& sum : sums_) sum /= bucket.weight;
  }
  if (const auto value = formula.evaluate(sums_, to_seconds(bucket.duration))) {
    derived.values.push_back(*value);
    derived.spans.push_back(bucket.span);
    if (series.pace != Pace::even) derived.weights.push_back(bucket.duration);
    derived.covered += bucket.duration;
  }
  std::ranges::fill(sums_, 0.0);
}

DerivedSeries Deriver::derive_buckets(const Slices& series, Formula& formula, Duration width) {
  DerivedSeries derived;
  sums_.resize(series.inputs);
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Slice& slice = series.slices[at];
    if (!counts(slice, series.of_counters, window_)) continue;
    const std::int64_t index = (slice.at - window_.job.start) / width;
    if (open_.index != index) close_bucket(series, formula, derived);
    open_.index = index;
    add_to_bucket(series, at);
  }
  if (series.is_last) close_bucket(series, formula, derived);
  return derived;
}

DerivedSeries Deriver::derive(const Slices& series, Formula& formula) {
  const Window window = window_;
  DerivedSeries derived = window.bucket ? derive_buckets(series, formula, *window.bucket)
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

Integral integrate(const Slices& series, Formula& formula, Span job, Integral so_far) {
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Span span = series.slices[at].span;
    const auto value = formula.is_identity()
                           ? series.amounts[at]
                           : formula.evaluate(series.amounts_of(at), to_seconds(span.length()));
    if (value && std::isfinite(*value)) {
      so_far.value += *value * to_seconds(span.overlap(job));
      so_far.covered += span.overlap(job);
    }
  }
  return so_far;
}

}  // namespace jobwarden
