#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "base/core/names.hpp"

namespace jobwarden {

enum class Statistic : std::uint8_t {
  median_avg,
  median_stddev,
  min_p10,
  max_p90,
  mean,
  coverage,
  max
};
inline constexpr auto statistic_name = name_values<Statistic>(
    "median_avg", "median_stddev", "min_p10", "max_p90", "mean", "coverage", "max");

/// "flops.mean" as its two parts. Nothing if it does not end with a statistic.
inline std::optional<std::pair<std::string_view, Statistic>> metric_and_statistic(
    std::string_view name) {
  const auto dot = name.rfind('.');
  const auto statistic =
      dot == std::string_view::npos ? std::nullopt : statistic_name.parse(name.substr(dot + 1));
  if (!statistic) return std::nullopt;
  return std::pair(name.substr(0, dot), *statistic);
}

}  // namespace jobwarden
