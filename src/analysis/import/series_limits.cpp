#include "analysis/import/series_limits.hpp"

#include <set>

#include "base/core/text.hpp"

namespace jobwarden {

void require_few_series(const SeriesCounts& counts, const std::string& input) {
  const auto require = [&](std::size_t count, std::size_t most, std::string_view what) {
    if (count > most)
      throw Failure("{} has more than {} {}; are its columns mixed up?", input, most, what);
  };
  require(counts.nodes, 100'000, "nodes");
  require(counts.metrics, 2'000, "metrics");
  require(counts.series, 100'000, "pairs of metric and id");
}

void require_few_series(const SampleSet& samples, const std::string& input) {
  std::set<std::string_view> metrics;
  std::size_t most_series = 0;
  for (const auto& [node, tracks] : samples.nodes) {
    std::size_t series = 0;
    const auto count = [&](const auto& by_name) {
      for (const auto& [name, by_id] : by_name) {
        metrics.insert(name);
        series += by_id.size();
      }
    };
    count(tracks.counters);
    count(tracks.gauges);
    most_series = std::max(most_series, series);
  }
  require_few_series({samples.nodes.size(), metrics.size(), most_series}, input);
}

Result<void> check_name(std::string_view name) {
  if (std::ranges::none_of(name, [](unsigned char c) { return c < ' '; })) return {};
  return because("{} holds a control character", excerpt(name));
}

}  // namespace jobwarden
