#include "aggregate/derive.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

bool lies_inside(Span interval, Span job) {
  return job.contains(interval.start) && job.contains(interval.end);
}

bool counts(const Slice& slice, bool of_counters, const Window& window) {
  if (of_counters) return lies_inside(slice.span, window.job);
  return window.keep_late_gauges ? slice.at >= window.job.start : window.job.contains(slice.at);
}

class Bucket {
 public:
  Bucket(const Slices& series, Formula& formula)
      : series_(series), formula_(formula), sums_(series.inputs) {}

  void add(std::size_t slice, Span job) {
    const auto amounts = series_.amounts_of(slice);
    std::ranges::transform(sums_, amounts, sums_.begin(), std::plus{});
    duration_ += series_.slices[slice].span.overlap(job);
    if (slices_++ == 0) span_.start = series_.slices[slice].span.start;
    span_.end = series_.slices[slice].span.end;
  }

  void empty_into(DerivedSeries& derived) {
    if (slices_ == 0) return;
    if (!series_.of_counters) {
      for (double& sum : sums_) sum /= slices_;
    }
    if (const auto value = formula_.evaluate(sums_, to_seconds(duration_))) {
      derived.values.push_back(*value);
      derived.spans.push_back(span_);
      derived.covered += duration_;
    }
    std::ranges::fill(sums_, 0.0);
    duration_ = {};
    slices_ = 0;
  }

 private:
  const Slices& series_;
  Formula& formula_;
  std::vector<double> sums_;
  Duration duration_{};
  Span span_;
  int slices_ = 0;
};

}  // namespace

DerivedSeries derive(const Slices& series, Formula& formula, const Window& window) {
  DerivedSeries derived;
  derived.values.reserve(series.slices.size());
  derived.spans.reserve(series.slices.size());
  Bucket bucket(series, formula);
  std::int64_t open_index = -1;
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Slice& slice = series.slices[at];
    if (!counts(slice, series.of_counters, window)) continue;
    const std::int64_t index =
        window.bucket ? (slice.at - window.job.start) / *window.bucket : open_index + 1;
    if (std::exchange(open_index, index) != index) bucket.empty_into(derived);
    bucket.add(at, window.job);
  }
  bucket.empty_into(derived);
  const auto is_inside = [&](Span interval) { return lies_inside(interval, window.job); };
  derived.dropped = std::ranges::count_if(series.dropped, is_inside);
  derived.suspect = std::ranges::count_if(series.suspect, is_inside);
  return derived;
}

Integral integrate(const Slices& series, Formula& formula, Span job) {
  Integral integral;
  for (std::size_t at = 0; at < series.slices.size(); ++at) {
    const Span span = series.slices[at].span;
    if (const auto value = formula.evaluate(series.amounts_of(at), to_seconds(span.length()))) {
      integral.value += *value * to_seconds(span.overlap(job));
      integral.covered += span.overlap(job);
    }
  }
  return integral;
}

}  // namespace jobwarden
