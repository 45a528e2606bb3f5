#include "model/job/joined_reports.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kOfImported = "of the imported ";

template <class Value>
void fill_in(std::optional<Value>& value, const std::optional<Value>& other) {
  if (!value) value = other;
}

void add_totals(JobReport& report, const JobReport& other) {
  // A file knows nothing of the node's other jobs, and may hold their GPUs too.
  const bool is_shared = report.allocation.shared;
  if (report.allocation.gpus ? report.allocation.gpus == other.allocation.gpus : !is_shared) {
    fill_in(report.energy.gpu_j, other.energy.gpu_j);
    fill_in(report.allocation.gpus, other.allocation.gpus);
    fill_in(report.efficiency.gpu_percent, other.efficiency.gpu_percent);
  }
  if (is_shared) return;
  fill_in(report.allocation.cpus, other.allocation.cpus);
  if (!report.energy.cpu_j && other.energy.cpu_j) {
    const auto gpu_j = report.energy.gpu_j;
    report.energy = other.energy;
    report.energy.gpu_j = gpu_j;
  }
  fill_in(report.efficiency.cpu_percent, other.efficiency.cpu_percent);
}

}  // namespace

Job completed_by(Job known, const Job& other) {
  for (const auto label :
       {&Job::user, &Job::project, &Job::name, &Job::command, &Job::run, &Job::part_of}) {
    if (!(known.*label)) known.*label = other.*label;
  }
  if (known.state == JobState::unknown && other.state != JobState::running) {
    known.state = other.state;
    known.exit_code = other.exit_code;
  }
  known.fate.fill_in(other.fate);
  known.request.fill_in(other.request);
  known.tags.insert(other.tags.begin(), other.tags.end());
  if (known.state == JobState::completed) known.fate.cause.reset();
  return known;
}

JobReport combine(const JobReport& first, const JobReport& second) {
  JobReport report = first.metrics.empty() && !second.metrics.empty() ? second : first;
  report.job = completed_by(first.job, second.job);
  const JobReport& guarded = first.guard.says_anything() ? first : second;
  // Findings that were made without the guard's history may take its pauses for idleness.
  if (guarded.guard.says_anything() && !report.guard.says_anything() &&
      (!guarded.guard.events.empty() || report.rules_checked == 0)) {
    report.findings = guarded.findings;
    report.rules_checked = guarded.rules_checked;
  }
  report.guard = guarded.guard;
  if (report.allocation.gpu_uuids.empty())
    report.allocation.gpu_uuids = second.allocation.gpu_uuids;
  return report;
}

void add_figures(JobReport& report, const JobReport& other) {
  std::vector<std::string> added;
  for (const MetricSummary& metric : other.metrics) {
    if (report.metric(metric.name) != nullptr) continue;
    added.push_back(metric.name);
    report.metrics.push_back(metric);
    report.unavailable.erase(metric.name);
  }
  for (const auto& [name, reason] : other.unavailable) {
    if (report.metric(name) == nullptr) report.unavailable.emplace(name, reason);
  }
  if (added.empty()) return;
  add_totals(report, other);
  const auto add_plots = [&](auto& plots, const auto& others) {
    std::ranges::copy_if(others, std::back_inserter(plots), [&](const auto& plot) {
      return std::ranges::count(added, plot.metric) > 0 && plots.size() < kMostTimelines;
    });
  };
  // A plot's cells divide its own job's time.
  if (report.job.span == other.job.span) {
    add_plots(report.plots.timelines, other.plots.timelines);
    add_plots(report.plots.heat_maps, other.plots.heat_maps);
  }
  for (const std::string& warning : other.warnings) {
    if (std::ranges::count(report.warnings, warning) == 0)
      report.warnings.push_back(fmt::format("{}{}: {}", kOfImported, name_some(added), warning));
  }
}

void remove_figures(JobReport& report, const JobReport& other) {
  const auto goes = [&](std::string_view name) { return other.metric(name) != nullptr; };
  std::erase_if(report.metrics, [&](const MetricSummary& metric) { return goes(metric.name); });
  std::erase_if(report.plots.timelines, [&](const Timeline& plot) { return goes(plot.metric); });
  std::erase_if(report.plots.heat_maps, [&](const HeatMap& plot) { return goes(plot.metric); });
  std::erase_if(report.warnings, [&](std::string_view warning) {
    if (!warning.starts_with(kOfImported)) return false;
    const auto names = split(split(warning.substr(kOfImported.size()), ':').front(), ',');
    return std::ranges::all_of(names, goes, trim);
  });
  // Only the totals that add_figures() can give back.
  if (report.allocation.gpus == other.allocation.gpus) {
    if (goes("gpu_power")) report.energy.gpu_j.reset();
    if (goes("gpu_utilization")) report.efficiency.gpu_percent.reset();
  }
  if (report.allocation.shared) return;
  if (goes("energy_sum")) report.energy.cpu_j.reset();
  if (goes("cpu_usage_user")) report.efficiency.cpu_percent.reset();
}

std::vector<std::string> metrics_in_conflict(const JobReport& report, const JobReport& other) {
  std::vector<std::string> names;
  for (const MetricSummary& metric : report.metrics) {
    const MetricSummary* twin = other.metric(metric.name);
    if (twin != nullptr && (twin->series != metric.series || twin->statistics != metric.statistics))
      names.push_back(metric.name);
  }
  return names;
}

}  // namespace jobwarden
