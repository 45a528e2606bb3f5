#include "analysis/report/json.hpp"

#include <cmath>

#include "analysis/report/json_parts.hpp"
#include "analysis/report/usage_table.hpp"
#include "base/core/units.hpp"
#include "model/job/pauses.hpp"
#include "model/job/requeued_job.hpp"
#include "model/job/sizing.hpp"

namespace jobwarden {

using namespace json_parts;

namespace {

Json metric_json(const MetricSummary& metric) {
  const double divisor = unit_factor(metric.json_unit, metric.unit).value_or(1);
  const Statistics& figures = metric.statistics;
  return {
      {"unit", metric.json_unit},
      {"scope", scope_name(metric.scope)},
      {"series", metric.series},
      {"median_avg", figures.median_avg / divisor},
      {"median_stddev", figures.median_stddev ? Json(*figures.median_stddev / divisor) : Json()},
      {"min_p10", figures.min_p10 / divisor},
      {"max_p90", figures.max_p90 / divisor},
      {"mean", figures.mean / divisor},
      {"max", metric.highest ? Json(*metric.highest / divisor) : Json()},
      {"coverage", metric.coverage},
      {"bucket_s", plain(metric.bucket_s)}};
}

Json cappings_json(const std::vector<PowerCapping>& cappings) {
  Json list = Json::array();
  for (const PowerCapping& capping : cappings) {
    list.push_back({{"gpu", capping.gpu},
                    {"capped_seconds", to_seconds(capping.time)},
                    {"usual_w", plain(capping.usual_w)},
                    {"lowest_w", plain(capping.lowest_w)},
                    {"mean_w", plain(capping.mean_w)}});
    if (capping.node) list.back()["node"] = *capping.node;
  }
  return list;
}

Json fault_json(const GpuFault& fault) {
  return {{"kind", fault.kind()},
          {"xid", or_null(fault.xid())},
          {"blame", blame_name(fault.blame())},
          {"needs_reset", fault.needs_reset()}};
}

Json progress_json(const JobReport& report) {
  const Progress& progress = report.job.fate.progress;
  if (progress == Progress()) return nullptr;
  const auto joules = report.energy.measured_j();
  return {{"steps", plain(progress.steps.highest)},
          {"steps_done", plain(progress.steps.done)},
          {"steps_per_s", plain(progress.steps.per_second)},
          {"joules_per_step", plain(joules_for_each(progress.steps, joules))},
          {"tokens", plain(progress.tokens.highest)},
          {"tokens_done", plain(progress.tokens.done)},
          {"tokens_per_s", plain(progress.tokens.per_second)},
          {"joules_per_token", plain(joules_for_each(progress.tokens, joules))},
          {"loss", plain(progress.loss)}};
}

Json guard_json(const GuardHistory& guard, Span job) {
  Json events = Json::array();
  for (const auto& event : guard.events) {
    events.push_back({{"time", format_utc(event.time)},
                      {"elapsed_s", to_seconds(event.time - job.start)},
                      {"kind", event_name(event.kind)},
                      {"temp_c", plain(event.temp_c)}});
    if (event.node) events.back()["node"] = *event.node;
    if (event.gpu) events.back()["gpu"] = *event.gpu;
    if (event.sensor) events.back()["sensor"] = *event.sensor;
    if (event.threshold_c) events.back()["threshold_c"] = plain(event.threshold_c);
    if (event.fault) events.back()["fault"] = fault_json(*event.fault);
  }
  return {{"active", guard.active},
          {"simulated", guard.simulated},
          {"total_pause_events", guard.total_pause_events},
          {"total_paused_seconds", to_seconds(guard.total_paused)},
          {"total_saving_seconds", seconds_or_null(guard.total_saving)},
          {"total_restarting_seconds", seconds_or_null(guard.total_restarting)},
          {"total_user_paused_seconds", to_seconds(time_paused_by_user(guard, job))},
          {"unacknowledged_kills", guard.unacknowledged_kills},
          {"pause_threshold_c", plain(guard.pause_c)},
          {"resume_threshold_c", plain(guard.resume_c)},
          {"critical_threshold_c", plain(guard.critical_c)},
          {"power_caps", cappings_json(guard.cappings)},
          {"events", events}};
}

Json job_usage_json(const JobReport& report) {
  return {{"node_hours", or_null(report.node_hours())},
          {"core_hours", or_null(report.core_hours())},
          {"gpu_hours", or_null(report.gpu_hours())},
          {"node_type", or_null(report.allocation.node_type)},
          {"shared_nodes", report.allocation.shared},
          {"cpu_percent", or_null(report.efficiency.cpu_percent)},
          {"gpu_percent", or_null(report.efficiency.gpu_percent)}};
}

Json requested_json(const Request& asked) {
  return {{"cpus", or_null(asked.cpus)},
          {"gpus", or_null(asked.gpus)},
          {"memory_gb", plain(asked.memory_gb())},
          {"time_s", plain(asked.seconds())}};
}

Json peak_use_json(const PeakUse& peak) {
  return {{"cpus", or_null(peak.cpus)},
          {"gpus", or_null(peak.gpus)},
          {"memory_gb", peak.memory_bytes ? Json(*peak.memory_bytes / 1e9) : Json()}};
}

Json report_json(const JobReport& report) {
  Json metrics = Json::object();
  for (const auto& metric : report.metrics) metrics[metric.name] = metric_json(metric);
  Json job = job_json(report.job);
  job["last_checkpoint"] = checkpoint_json(report.job, report.guard);
  if (const auto held = held_as(report.job, report.guard)) job["doing"] = doing_name(*held);
  if (report.job.state == JobState::running) job["as_of"] = format_utc(report.job.span.end);
  if (report.figures_from) job["figures_from"] = format_utc(*report.figures_from);
  return {{"schema", 1},
          {"job", job},
          {"metrics", metrics},
          {"unavailable", report.unavailable},
          {"energy",
           {{"total_j", plain(report.energy.total_j())},
            {"cpu_j", plain(report.energy.cpu_j)},
            {"base_j", plain(report.base_j())},
            {"gpu_j", plain(report.energy.gpu_j)}}},
          {"guard", guard_json(report.guard, report.job.span)},
          {"progress", progress_json(report)},
          {"usage", job_usage_json(report)},
          {"requested", requested_json(report.job.request)},
          {"peak_use", peak_use_json(report.peak_use)},
          {"directives", directives_for(report)},
          {"findings", findings_json(report.findings)},
          {"rules_checked", report.rules_checked},
          {"warnings", report.warnings}};
}

}  // namespace

std::string to_json(const JobReport& report, std::span<const JobReport> other_runs) {
  Json json = report_json(report);
  std::vector<const JobReport*> records{&report};
  for (const JobReport& run : other_runs) {
    json["other_runs"].push_back(report_json(run));
    records.push_back(&run);
  }
  if (const auto total = total_of_attempts(records)) {
    json["attempts"] = {{"count", total->attempts},
                        {"duration_s", plain(to_seconds(total->time))},
                        {"node_hours", or_null(total->node_hours)},
                        {"gpu_hours", or_null(total->gpu_hours)},
                        {"measured_j", plain(total->measured_j)}};
  }
  return text_of(json);
}

std::string to_json(std::span<const JobReport> reports) {
  Json list = Json::array();
  for (const auto& report : reports) list.push_back(report_json(report));
  return text_of(list);
}

std::string JsonList::add(std::span<const JobReport> reports) {
  if (reports.empty()) return "";
  std::string text = to_json(reports);
  if (std::exchange(begun_, true)) text.front() = ',';
  text.resize(text.size() - end().size());
  return text;
}

std::string to_json(const Usage& usage) {
  Json list = Json::array();
  for (const UsageRow& row : usage.rows) {
    Json& fields = list.emplace_back(Json::object());
    for (std::size_t at = 0; at < usage.by.size(); ++at)
      fields[std::string(usage_key_name(usage.by[at]))] = or_null(row.labels[at]);
    for (const auto& [name, value] : usage_fields(row, usage.tariff))
      fields[std::string(name)] = plain(value);
  }
  return text_of(list);
}

std::string notification_json(std::string_view event, const std::string& text,
                              const JobReport& report, const Finding* finding) {
  Json json = {{"event", event}, {"text", text}, {"job", job_json(report.job)}};
  json["job"]["last_checkpoint"] = checkpoint_json(report.job, report.guard);
  json["progress"] = progress_json(report);
  if (finding != nullptr) json["finding"] = findings_json({*finding}).front();
  return text_of(json);
}

Readers readers_of(std::span<const JobReport> reports) {
  const auto has_secrets = [](const JobReport& report) {
    return report.job.command || report.job.fate.has_secrets();
  };
  return std::ranges::any_of(reports, has_secrets) ? Readers::owner : Readers::by_umask;
}

}  // namespace jobwarden
