#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/aggregate/derive.hpp"
#include "model/job/profile.hpp"

namespace jobwarden {

/// Fewer for a large job, to bound the memory that its profile takes.
std::size_t profile_cells(std::size_t nodes);

/// The values that touch none of the spans, which are in order and apart.
DerivedSeries values_outside(const DerivedSeries& series, std::span<const Span> spans);

void widen_extremes(MetricProfile& profile, const Cells& least, const Cells& most);

/// Averages series into the cells of one row, and notes their extremes. A value counts in each cell
/// for as long as they overlap.
class RowBuilder {
 public:
  RowBuilder(Span job, std::size_t cells);

  /// A series, or a stretch of one. The extremes are those of `single`, if it has the values behind
  /// a series of buckets.
  void add(const DerivedSeries& series, bool is_whole, const DerivedSeries& single = {});
  void end_series();

  /// Appends the row, unless it has no value, and starts the next.
  void finish(MetricProfile& profile, const std::string& node, std::string name,
              bool includes_others);

 private:
  /// What some series have for each of their common spans.
  struct Values {
    std::span<const double> sums;
    std::span<const double> least;  ///< Empty if the extremes are noted apart, as is `most`.
    std::span<const double> most;
    double series = 1;
  };

  void add_to_extremes(const DerivedSeries& series);
  void add_alike(const DerivedSeries& series);
  void spread_alike();
  void spread(std::span<const Span> spans, const Values& values);
  /// Most values of a long series lie within one cell. Returns the first that does not.
  std::size_t add_within(double cell, std::span<const Span> spans, const Values& values,
                         std::size_t first);
  /// In cells since the job's start.
  double position(Time time) const;
  void note_extremes(double start, double end, double least, double most);

  Span job_;
  double cells_per_tick_;
  /// A node's series mostly have the same spans, and are added up before being spread over cells.
  std::vector<Span> alike_spans_;
  std::vector<double> alike_sums_;
  std::vector<double> alike_least_;
  std::vector<double> alike_most_;
  double alike_series_ = 0;
  std::vector<double> sums_;
  std::vector<double> weights_;
  Cells least_;
  Cells most_;
  ProfileRow row_;
  std::int64_t values_in_series_ = 0;
  Duration covered_by_series_{};
  Duration widest_value_{};
};

}  // namespace jobwarden
