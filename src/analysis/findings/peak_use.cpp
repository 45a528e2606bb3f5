#include "analysis/findings/peak_use.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/findings/activity.hpp"

namespace jobwarden {
namespace {

/// A command such as srun or docker takes less, while processes that are not its own do the work.
constexpr double kLauncherBytes = 100e6;
constexpr double kGpuInUsePercent = 1;

std::vector<double> memory_peaks(const Activity& job) {
  const JobReport& report = job.report();
  std::vector<double> peaks;
  if (report.metric("job_memory") != nullptr) {
    const Lines at_work = job.cpu_percent(false);
    for (const Line& own : job.lines("job_memory")) {
      if (!report.job.run || own.most > kLauncherBytes || line_of(at_work, own.node) != nullptr)
        peaks.push_back(own.most);
    }
    return peaks;
  }
  const MetricSummary* available = report.metric("mem_available");
  if (available == nullptr || available->bucket_s) return peaks;
  const Lines totals = job.lines("mem_total");
  for (const Line& left : job.lines("mem_available")) {
    if (const Line* total = line_of(totals, left.node)) peaks.push_back(total->most - left.least);
  }
  return peaks;
}

std::optional<double> cpu_peak(const Activity& job) {
  const Lines nodes = job.cpu_percent(false);
  if (nodes.empty() || nodes.size() != job.report().job.nodes.size()) return std::nullopt;
  double cpus = 0;
  for (const Line& node : nodes) {
    if (job.cpus_of(node.node) == 0) return std::nullopt;
    cpus += std::min(quantile_of(node.cells, 1) / 100, 1.0) * job.cpus_of(node.node);
  }
  return cpus;
}

}  // namespace

PeakUse peak_use_of(const Aggregation& aggregation) {
  const JobReport& report = aggregation.figures;
  if (report.figures_from) return {};
  const Activity job(aggregation, {.min_values = 3, .min_coverage = 0.8},
                     Activity::Pauses::counted);
  PeakUse peak{.cpus = cpu_peak(job)};
  if (const Lines gpus = job.lines("gpu_utilization");
      !gpus.empty() && std::ssize(gpus) == report.allocation.gpus)
    peak.gpus =
        std::ranges::count_if(gpus, [](const Line& gpu) { return gpu.most > kGpuInUsePercent; });
  if (const auto nodes = memory_peaks(job);
      !nodes.empty() && nodes.size() == report.job.nodes.size()) {
    peak.memory_bytes = std::reduce(nodes.begin(), nodes.end());
    peak.node_memory_bytes = std::ranges::max(nodes);
  }
  return peak;
}

}  // namespace jobwarden
