#include "analysis/findings/job_figures.hpp"

#include <array>
#include <map>

#include "base/core/units.hpp"
#include "model/job/statistic.hpp"

namespace jobwarden {
namespace {

std::map<std::string_view, std::optional<double>> request_figures(const Request& asked) {
  return {{"requested.cpus", asked.cpus},
          {"requested.gpus", asked.gpus},
          {"requested.memory_gb", asked.memory_gb()},
          {"requested.time_s", asked.seconds()}};
}

}  // namespace

bool names_a_request(std::string_view name) { return request_figures({}).contains(name); }

std::optional<double> dotted_figure(const JobReport& report, std::string_view name) {
  if (names_a_request(name)) return request_figures(report.job.request).at(name);
  const auto parts = metric_and_statistic(name);
  const MetricSummary* metric = parts ? report.metric(parts->first) : nullptr;
  if (!parts || metric == nullptr) return std::nullopt;
  if (parts->second == Statistic::coverage) return metric->coverage;
  const Statistics& of = metric->statistics;
  const std::array<std::optional<double>, statistic_name.names.size()> figures{
      of.median_avg, of.median_stddev, of.min_p10, of.max_p90, of.mean, {}, metric->highest};
  const auto stored = figures.at(static_cast<std::size_t>(parts->second));
  if (!stored) return std::nullopt;
  return *stored / unit_factor(metric->json_unit, metric->unit).value_or(1);
}

}  // namespace jobwarden
