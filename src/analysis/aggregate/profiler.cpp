#include "analysis/aggregate/profiler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace jobwarden {
namespace {

// Rounding leaves slivers at a cell's edge; and sums of plotted values must stay finite.
constexpr double kSliver = 1e-6;
constexpr double kLargestPlotted = 1e33;
constexpr double kShortValue = 0.1;  // Of a cell.
constexpr float kNoExtreme = std::numeric_limits<float>::infinity();

float plotted(double value) {
  return static_cast<float>(std::clamp(value, -kLargestPlotted, kLargestPlotted));
}

}  // namespace

std::size_t profile_cells(std::size_t nodes) { return nodes <= 512 ? 180 : 90; }

DerivedSeries values_outside(const DerivedSeries& series, std::span<const Span> spans) {
  DerivedSeries outside;
  for (std::size_t at = 0; at < series.values.size(); ++at) {
    const Span time = series.spans[at];
    const auto next = std::ranges::upper_bound(spans, time.start, {}, &Span::end);
    if (next != spans.end() && next->start < time.end) continue;
    outside.values.push_back(series.values[at]);
    outside.spans.push_back(time);
    outside.covered += time.length();
  }
  outside.covered = std::min(outside.covered, series.covered);
  return outside;
}

void widen_extremes(MetricProfile& profile, const Cells& least, const Cells& most) {
  if (least.empty()) return;
  profile.least.resize(least.size(), kNoExtreme);
  profile.most.resize(most.size(), -kNoExtreme);
  for (std::size_t cell = 0; cell < least.size(); ++cell) {
    profile.least[cell] = std::min(profile.least[cell], least[cell]);
    profile.most[cell] = std::max(profile.most[cell], most[cell]);
  }
}

RowBuilder::RowBuilder(Span job, std::size_t cells)
    : job_(job),
      cells_per_tick_(static_cast<double>(cells) /
                      static_cast<double>(std::max(job.length(), Duration(1)).count())),
      sums_(cells),
      weights_(cells),
      least_(cells, kNoExtreme),
      most_(cells, -kNoExtreme) {}

void RowBuilder::add(const DerivedSeries& series, bool is_whole, const DerivedSeries& single) {
  if (job_.length() <= Duration::zero()) return;
  add_to_extremes(single);
  if (series.values.empty()) return;
  // A copy of a long series would cost more memory than it saves time.
  constexpr std::size_t kLongestAlike = 16'384;
  if (!single.values.empty()) {
    spread(series.spans, {series.values});
  } else if (!is_whole || series.values.size() > kLongestAlike) {
    spread(series.spans, {series.values, series.values, series.values});
  } else {
    add_alike(series);
  }
  const bool is_first = row_.series == 0 && values_in_series_ == 0;
  double least = is_first ? series.values.front() : row_.least;
  double most = is_first ? least : row_.most;
  for (const double value : series.values) {
    if (value < least) [[unlikely]]
      least = value;
    if (value > most) [[unlikely]]
      most = value;
  }
  row_.least = least;
  row_.most = most;
  values_in_series_ += std::ssize(series.values);
  covered_by_series_ += series.covered;
}

void RowBuilder::end_series() {
  if (values_in_series_ == 0) return;
  row_.values = std::max(row_.values, std::exchange(values_in_series_, 0));
  row_.coverage += to_seconds(std::exchange(covered_by_series_, {})) / to_seconds(job_.length());
  ++row_.series;
}

void RowBuilder::add_to_extremes(const DerivedSeries& series) {
  for (std::size_t at = 0; at < series.values.size(); ++at) {
    const Span span = series.spans[at];
    note_extremes(position(span.start), position(span.end), series.values[at], series.values[at]);
  }
}

double RowBuilder::position(Time time) const {
  return std::clamp(static_cast<double>((time - job_.start).count()) * cells_per_tick_, 0.0,
                    static_cast<double>(sums_.size()));
}

void RowBuilder::add_alike(const DerivedSeries& series) {
  if (series.spans != alike_spans_) {
    spread_alike();
    alike_spans_ = series.spans;
    alike_sums_.assign(series.values.size(), 0);
    alike_least_ = alike_most_ = series.values;
  }
  ++alike_series_;
  for (std::size_t at = 0; at < series.values.size(); ++at) {
    const double value = series.values[at];
    alike_sums_[at] += value;
    alike_least_[at] = std::min(alike_least_[at], value);
    alike_most_[at] = std::max(alike_most_[at], value);
  }
}

void RowBuilder::spread_alike() {
  spread(alike_spans_, {alike_sums_, alike_least_, alike_most_, std::exchange(alike_series_, 0)});
  alike_spans_.clear();
}

void RowBuilder::spread(std::span<const Span> spans, const Values& values) {
  for (std::size_t at = 0; at < spans.size();) {
    const double start = position(spans[at].start);
    const double end = position(spans[at].end);
    for (double from = start; from < end;) {
      const auto cell = static_cast<std::ptrdiff_t>(from);
      const double to = std::min(end, static_cast<double>(cell + 1));
      sums_[cell] += values.sums[at] * (to - from);
      weights_[cell] += values.series * (to - from);
      from = to;
    }
    if (!values.least.empty()) note_extremes(start, end, values.least[at], values.most[at]);
    widest_value_ = std::max(widest_value_, spans[at].length());
    ++at;
    if (end - start < kShortValue) at = add_within(std::floor(end), spans, values, at);
  }
}

std::size_t RowBuilder::add_within(double cell, std::span<const Span> spans, const Values& values,
                                   std::size_t first) {
  if (cell >= static_cast<double>(sums_.size())) return first;
  const auto time_at = [&](double cells) {
    return job_.start + Duration(static_cast<std::int64_t>(cells / cells_per_tick_));
  };
  const Span inside{time_at(cell + kSliver) + Duration(1), time_at(cell + 1 - 2 * kSliver)};
  double sum = 0;
  Duration length{};
  Duration widest = widest_value_;
  std::size_t at = first;
  for (; at < spans.size() && spans[at].start >= inside.start && spans[at].end < inside.end; ++at) {
    sum += values.sums[at] * static_cast<double>(spans[at].length().count());
    length += spans[at].length();
    widest = std::max(widest, spans[at].length());
  }
  if (at == first) return at;
  widest_value_ = widest;
  const auto index = static_cast<std::size_t>(cell);
  sums_[index] += sum * cells_per_tick_;
  weights_[index] += values.series * static_cast<double>(length.count()) * cells_per_tick_;
  if (!values.least.empty()) {
    note_extremes(cell, cell, std::ranges::min(values.least.subspan(first, at - first)),
                  std::ranges::max(values.most.subspan(first, at - first)));
  }
  return at;
}

void RowBuilder::note_extremes(double start, double end, double least, double most) {
  // Even a value that stands for no time has a cell.
  auto cell = std::min(static_cast<std::ptrdiff_t>(start + kSliver), std::ssize(least_) - 1);
  do {
    if (least < least_[cell]) least_[cell] = plotted(least);
    if (most > most_[cell]) most_[cell] = plotted(most);
  } while (static_cast<double>(++cell) < end - kSliver);
}

void RowBuilder::finish(MetricProfile& profile, const std::string& node, std::string name,
                        bool includes_others) {
  if (row_.series == 0) return;
  spread_alike();
  ProfileRow row = std::exchange(row_, {});
  row.node = node;
  row.name = std::move(name);
  row.includes_others = includes_others;
  row.coverage /= row.series;
  row.cells.assign(sums_.size(), std::nanf(""));
  for (std::size_t cell = 0; cell < sums_.size(); ++cell) {
    if (weights_[cell] > kSliver && std::abs(sums_[cell]) < kLargestPlotted * weights_[cell])
      row.cells[cell] = static_cast<float>(sums_[cell] / weights_[cell]);
  }
  std::ranges::fill(sums_, 0.0);
  std::ranges::fill(weights_, 0.0);
  widen_extremes(profile, least_, most_);
  std::ranges::fill(least_, kNoExtreme);
  std::ranges::fill(most_, -kNoExtreme);
  profile.widest_value = std::max(profile.widest_value, std::exchange(widest_value_, {}));
  profile.rows.push_back(std::move(row));
}

}  // namespace jobwarden
