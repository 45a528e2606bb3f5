#include "aggregate/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace jobwarden {
namespace {

/// As PostgreSQL's percentile_cont.
double percentile(std::span<double> values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (rank == std::floor(rank)) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

long double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0L) /
         static_cast<long double>(values.size());
}

std::optional<double> sample_deviation(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const long double centre = mean(values);
  long double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return static_cast<double>(std::sqrt(squares / static_cast<long double>(values.size() - 1)));
}

}  // namespace

SeriesStatistics reduce_over_time(std::span<double> values) {
  const auto [min, max] = std::ranges::minmax(values);
  const auto average = static_cast<double>(mean(values));
  return {.median = percentile(values, 0.5), .min = min, .max = max, .mean = average};
}

Statistics reduce_across_series(std::span<const SeriesStatistics> series) {
  const auto column = [&](double SeriesStatistics::* field) {
    std::vector<double> values;
    values.reserve(series.size());
    for (const auto& one : series) values.push_back(one.*field);
    return values;
  };
  const auto medians = column(&SeriesStatistics::median);
  auto minima = column(&SeriesStatistics::min);
  auto maxima = column(&SeriesStatistics::max);
  return {.median_avg = static_cast<double>(mean(medians)),
          .median_stddev = sample_deviation(medians),
          .min_p10 = percentile(minima, 0.1),
          .max_p90 = percentile(maxima, 0.9),
          .mean = static_cast<double>(mean(column(&SeriesStatistics::mean)))};
}

}  // namespace jobwarden
