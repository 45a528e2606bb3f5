#pragma once

#include "analysis/fetch/prometheus_api.hpp"

namespace jobwarden {

inline constexpr std::string_view kCpuSeconds = "node_cpu_seconds_total";

struct CpuTimes {
  std::vector<PrometheusSeries> by_mode;
  std::map<Time, int> cpus;  ///< How many there were at each scrape.
};

/// node_exporter has eight series for each CPU, which are most of a node's. So the server adds them
/// up, at each `step`, and the sums are given back the times of their scrapes.
Result<CpuTimes> fetch_cpu_times(PrometheusApi& api, const std::string& matchers, Span span,
                                 Duration step,
                                 const std::function<bool(const PrometheusSeries&)>& is_wanted);

}  // namespace jobwarden
