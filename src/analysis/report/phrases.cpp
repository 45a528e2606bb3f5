#include "analysis/report/phrases.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/report/layout.hpp"
#include "base/calendar/time_zone.hpp"
#include "base/core/text.hpp"
#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

// The guard's two rules need no readings, so they alone say little of a job.
constexpr int kChecksForAVerdict = 3;
constexpr Duration kShortJob = std::chrono::minutes(5);

// GPUs with the work that they did, CPU, memory, energy.
constexpr auto kLeadingMetrics = std::to_array<std::string_view>({"gpu_utilization",
                                                                  "step_rate",
                                                                  "token_rate",
                                                                  "loss",
                                                                  "gpu_sm_activity",
                                                                  "gpu_tensor_activity",
                                                                  "gpu_memory_activity",
                                                                  "gpu_temperature",
                                                                  "gpu_memory_temperature",
                                                                  "gpu_thermal_throttle",
                                                                  "gpu_power",
                                                                  "gpu_power_throttle",
                                                                  "gpu_memory_used",
                                                                  "job_cpu_cores",
                                                                  "cpu_usage_user",
                                                                  "cpu_usage_system",
                                                                  "flops",
                                                                  "ipc",
                                                                  "job_memory",
                                                                  "mem_available",
                                                                  "mem_free",
                                                                  "mem_bandwidth",
                                                                  "energy_sum"});

std::string_view outcome_phrase(JobState state) {
  switch (state) {
    case JobState::running:
      return "has been running for";
    case JobState::completed:
      return "completed in";
    case JobState::failed:
      return "failed after";
    case JobState::cancelled:
      return "was cancelled after";
    case JobState::timeout:
      return "ran out of time after";
    case JobState::thermal_abort:
      return "was stopped for heat after";
    case JobState::telemetry_lost:
      return "was stopped for lack of a temperature after";
    case JobState::interrupted:
      return "was interrupted after";
    case JobState::unknown:
      break;
  }
  return "has samples over";
}

}  // namespace

std::string outcome_in_words(const Job& job) {
  if (!job.duration()) return "has samples that do not say how long it ran";
  std::string text =
      fmt::format("{} {}", outcome_phrase(job.state), format_duration(job.span.length()));
  if (job.exit_code.value_or(0) != 0) text += fmt::format(" (exit {})", job.exit_code.value_or(0));
  return text;
}

std::string origin_in_words(const Job& job, const TimeZone& zone) {
  std::string origin = job.span.start == Time() && !job.duration()
                           ? "at an unknown time"
                           : zone.format(job.span.start, "%Y-%m-%d %H:%M:%S %Z");
  if (job.user) origin += " by " + *job.user;
  if (job.project) origin += fmt::format(" ({})", *job.project);
  origin +=
      " on " + (job.nodes.size() > 4 ? counted(job.nodes.size(), "node") : name_some(job.nodes));
  if (job.cluster != "local") origin += " of " + job.cluster;
  return origin;
}

std::string verdict_in_words(const JobReport& report) {
  const std::string_view so_far = report.job.state == JobState::running ? " so far" : "";
  if (!report.findings.empty())
    return fmt::format("{}{}", counted(report.findings.size(), "finding"), so_far);
  if (report.rules_checked >= kChecksForAVerdict)
    return fmt::format("No findings{} in {}", so_far, counted(report.rules_checked, "check"));
  if (report.job.state == JobState::running) return "Nothing to report yet";
  return report.job.duration() && report.job.span.length() < kShortJob
             ? "Nothing to report from a job this short"
             : "Nothing to report from the data at hand";
}

bool has_clean_bill(const JobReport& report) {
  const JobState state = report.job.state;
  return report.findings.empty() && report.rules_checked >= kChecksForAVerdict &&
         (state == JobState::completed || state == JobState::running || state == JobState::unknown);
}

bool is_a_leading_metric(std::string_view name) {
  return std::ranges::count(kLeadingMetrics, name) > 0;
}

bool is_a_progress_metric(std::string_view name) {
  return name == "step_rate" || name == "token_rate" || name == "loss";
}

std::vector<const MetricSummary*> metrics_for_people(const JobReport& report) {
  std::vector<const MetricSummary*> metrics;
  metrics.reserve(report.metrics.size());
  for (const MetricSummary& metric : report.metrics) metrics.push_back(&metric);
  std::ranges::stable_sort(metrics, {}, [](const MetricSummary* metric) {
    return std::ranges::find(kLeadingMetrics, metric->name) - kLeadingMetrics.begin();
  });
  return metrics;
}

std::string series_in_words(const MetricSummary& metric) {
  if (metric.scope == Scope::cpu) return counted(metric.series, "CPU");
  if (metric.scope == Scope::gpu) return counted(metric.series, "GPU");
  if (metric.scope == Scope::memory_domain) return counted(metric.series, "memory domain");
  return counted(metric.series, scope_name(metric.scope));
}

std::string kilowatt_hours(double joules) {
  const double kwh = joules / kJoulesPerKwh;
  return (kwh > 0 && kwh < 1e-4 ? "< 0.0001" : format_figure(kwh)) + " kWh";
}

std::string energy_parts_in_words(const Energy& energy) {
  std::vector<std::string> measured;
  if (energy.cpu_j) measured.push_back("CPU " + kilowatt_hours(*energy.cpu_j));
  if (energy.gpu_j) measured.push_back("GPU " + kilowatt_hours(*energy.gpu_j));
  if (measured.empty()) return "";
  if (!energy.cpu_j) return measured.front() + " measured; CPU unknown";
  if (!energy.base_is_stated)
    return join(measured, " and ") + " measured; the rest of the node needs --base-power-w";
  return fmt::format("{} measured, base {} assumed", join(measured, " and "),
                     kilowatt_hours(energy.base_j));
}

std::string labels_in_words(const Job& job) {
  std::vector<std::string> labels;
  if (job.name) labels.push_back(*job.name);
  for (const auto& [key, value] : job.tags) labels.push_back(fmt::format("{}={}", key, value));
  return join(labels, ", ");
}

std::string progress_in_words(const JobReport& report) {
  const Progress& progress = report.job.fate.progress;
  std::vector<std::string> parts;
  for (const auto& [count, noun] :
       {std::pair(progress.steps, "step"), std::pair(progress.tokens, "token")}) {
    if (!count.highest) continue;
    std::string text =
        counted(static_cast<std::size_t>(std::clamp(*count.highest, 0.0, 1e18)), noun);
    if (count.done && count.done != count.highest)
      text += fmt::format(" ({:.0f} in this run)", *count.done);
    if (count.per_second) text += fmt::format(", {} a second", format_figure(count.per_second));
    if (const auto joules = joules_for_each(count, report.energy.measured_j()))
      text += fmt::format(", {} J each", format_figure(joules));
    parts.push_back(std::move(text));
  }
  if (progress.loss) parts.push_back(fmt::format("last loss {:.4g}", *progress.loss));
  return join(parts, "; ");
}

std::string pauses_in_words(const GuardHistory& guard) {
  const auto part = [](std::optional<Duration> time, std::string_view doing) {
    // What is shorter would read as "0.0 s".
    constexpr Duration kShortest = std::chrono::milliseconds(50);
    return time >= kShortest ? fmt::format(", {} {}", format_duration(*time), doing) : "";
  };
  const std::string summary =
      guard.total_pause_events == 0
          ? "no pause"
          : fmt::format("{}{}, {} cooling{}", counted(guard.total_pause_events, "pause"),
                        part(guard.total_saving, "saving"), format_duration(guard.total_paused),
                        part(guard.total_restarting, "restarting"));
  return guard.simulated ? summary + " (SIMULATED temperatures)" : summary;
}

std::string event_in_words(const GuardEvent& event, const Job& job) {
  const bool name_node = job.nodes.size() > 1 && event.node;
  std::string cause;
  if (event.fault)
    cause = fmt::format(": GPU {} had {}", event.gpu.value_or("?"), event.fault->in_words());
  if (event.gpu && event.sensor) cause = fmt::format(": GPU {} {}", *event.gpu, *event.sensor);
  if (!cause.empty() && event.threshold_c)
    cause += fmt::format(", threshold {:g} °C", *event.threshold_c);
  return fmt::format("{}{}{} after {}{}", event_name(event.kind),
                     name_node ? " on " + event.node.value_or("") : "",
                     event.temp_c ? fmt::format(" at {:g} °C", *event.temp_c) : "",
                     format_duration(event.time - job.span.start), cause);
}

std::string capping_in_words(const PowerCapping& capping, const Job& job) {
  const bool name_node = job.nodes.size() > 1 && capping.node;
  return fmt::format(
      "GPU {}{} was capped for {}, at {:.0f} W on average and {:.0f} W at the lowest, instead of "
      "{:.0f} W",
      capping.gpu, name_node ? " of " + capping.node.value_or("") : "",
      format_duration(capping.time), capping.mean_w, capping.lowest_w, capping.usual_w);
}

std::vector<std::pair<std::string_view, std::string>> fate_in_words(const JobReport& report) {
  const Job& job = report.job;
  const Fate& fate = job.fate;
  std::vector<std::pair<std::string_view, std::string>> lines;
  if (fate.cause) {
    lines.emplace_back(
        "Cause", fmt::format("{} [{}]", fate.cause->full_text(), cause_name(fate.cause->kind)));
  }
  if (const auto& saved = fate.last_checkpoint; saved && job.state != JobState::completed) {
    lines.emplace_back(
        "Checkpoint",
        fmt::format("the last was saved after {}, and {} of work came after it{}",
                    format_duration(saved->time - job.span.start),
                    format_duration(unsaved_work(job, report.guard).value_or(Duration{})),
                    saved->path ? ": " + *saved->path : ""));
  }
  if (fate.retries > 0)
    lines.emplace_back(
        "Retries", fmt::format("it was launched again after {}", counted(fate.retries, "failure")));
  if (const int requeues = fate.requeues.value_or(0); requeues > 0)
    lines.emplace_back("Attempt", fmt::format("number {} of this job", std::int64_t{requeues} + 1));
  return lines;
}

ScaledUnit unit_for_people(const MetricSummary& metric) {
  const Statistics& figures = metric.statistics;
  ScaledUnit unit =
      readable_unit(metric.unit, std::max({std::abs(figures.median_avg), std::abs(figures.mean),
                                           std::abs(figures.max_p90) / 10}));
  if (unit.name == "1") unit.name.clear();
  return unit;
}

std::string coverage_in_words(double coverage) {
  // Rounded down, so that 100 % means no gap worth a thought.
  return fmt::format("{:.0f}%", std::floor(100 * coverage + 0.1));
}

std::map<std::string, std::vector<std::string>> unavailable_by_reason(const JobReport& report) {
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [metric, reason] : report.unavailable) by_reason[reason].push_back(metric);
  return by_reason;
}

}  // namespace jobwarden
