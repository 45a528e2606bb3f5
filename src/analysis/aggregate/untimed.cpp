#include "analysis/aggregate/untimed.hpp"

namespace jobwarden {

void forget_assumed_times(const InputFacts& input, Aggregation& aggregation) {
  auto& report = aggregation.figures;
  const auto is_untimed = [&](std::string_view name) {
    return input.length_is_unknown || input.untimed.contains(name);
  };
  std::erase_if(aggregation.profile.metrics,
                [&](const auto& metric) { return is_untimed(metric.first); });
  for (MetricSummary& metric : report.metrics) {
    if (is_untimed(metric.name)) metric.bucket_s.reset();
  }
  const auto forget_energy = [&](std::optional<double>& joules, std::string_view field) {
    joules.reset();
    std::erase_if(report.warnings,
                  [&](const std::string& text) { return text.starts_with(field); });
  };
  if (is_untimed("gpu_power")) forget_energy(report.energy.gpu_j, "gpu_j:");
  if (is_untimed("socket_power_w") || is_untimed("energy_sum"))
    forget_energy(report.energy.cpu_j, "cpu_j:");
  if (!input.length_is_unknown) return;
  report.job.span.end = report.job.span.start;
  report.energy = {};
  report.allocation = {};
}

}  // namespace jobwarden
