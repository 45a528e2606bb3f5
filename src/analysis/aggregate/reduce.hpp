#pragma once

#include <span>

#include "analysis/aggregate/pace.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

struct SeriesStatistics {
  double median = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
};

/// Step 2: one series over time. Needs a value, and their weights unless the pace is even. Reorders
/// the values.
SeriesStatistics reduce_over_time(std::span<double> values, Pace pace = Pace::even,
                                  std::span<const Duration> weights = {});

/// Step 3: across series. Needs a series.
Statistics reduce_across_series(std::span<const SeriesStatistics> series);

}  // namespace jobwarden
