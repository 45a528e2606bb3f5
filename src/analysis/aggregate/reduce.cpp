#include "analysis/aggregate/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

namespace jobwarden {
namespace {

/// As std::nth_element, which spends most of its time on branches that it mispredicts.
void put_in_place(std::span<double> values, std::size_t rank) {
  constexpr std::size_t kFew = 6;
  constexpr int kMostRounds = 32;
  for (int round = 0; round < kMostRounds && values.size() > kFew; ++round) {
    const auto [low, high] = std::minmax(values.front(), values.back());
    const double pivot = std::clamp(values[values.size() / 2], low, high);
    std::size_t smaller = 0;
    for (double& place : values) {
      const double value = std::exchange(place, values[smaller]);
      values[smaller] = value;
      smaller += static_cast<std::size_t>(value < pivot);
    }
    if (smaller == 0) break;
    values = rank < smaller ? values.first(smaller) : values.subspan(smaller);
    if (rank >= smaller) rank -= smaller;
  }
  std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
}

/// As PostgreSQL's percentile_cont.
double percentile(std::span<double> values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<std::ptrdiff_t>(rank);
  put_in_place(values, static_cast<std::size_t>(rank));
  if (rank == std::floor(rank)) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

long double mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0L) /
         static_cast<long double>(values.size());
}

double weighted_mean(std::span<const double> values, std::span<const Duration> weights,
                     Duration total) {
  long double sum = 0;
  for (std::size_t at = 0; at < values.size(); ++at)
    sum += static_cast<long double>(weights[at].count()) * values[at];
  return static_cast<double>(sum / static_cast<long double>(total.count()));
}

/// The value that half of the time lies below. With equal weights, it is the plain median.
double weighted_median(std::span<const double> values, std::span<const Duration> weights,
                       Duration total) {
  std::vector<std::uint32_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t at) { return values[at]; });
  const auto passes_half = [&](const auto& ordered) {
    Duration left = total;
    return values[*std::ranges::find_if(ordered, [&](std::uint32_t at) {
      left -= weights[at];
      return left <= total - left;
    })];
  };
  return std::midpoint(passes_half(order), passes_half(std::views::reverse(order)));
}

std::optional<double> sample_deviation(std::span<const double> values) {
  if (values.size() < 2) return std::nullopt;
  const long double centre = mean(values);
  long double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return static_cast<double>(std::sqrt(squares / static_cast<long double>(values.size() - 1)));
}

}  // namespace

SeriesStatistics reduce_over_time(std::span<double> values, Pace pace,
                                  std::span<const Duration> weights) {
  double min = values.front();
  double max = min;
  for (const double value : values) {
    min = std::min(min, value);
    max = std::max(max, value);
  }
  const Duration total = std::reduce(weights.begin(), weights.end());
  if (total == Duration::zero()) pace = Pace::even;
  const double average = pace == Pace::even ? static_cast<double>(mean(values))
                                            : weighted_mean(values, weights, total);
  const double median =
      pace == Pace::changing ? weighted_median(values, weights, total) : percentile(values, 0.5);
  return {.median = median, .min = min, .max = max, .mean = average};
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
