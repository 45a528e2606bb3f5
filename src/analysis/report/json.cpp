#include "analysis/report/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/report/usage_table.hpp"
#include "base/core/units.hpp"
#include "model/job/pauses.hpp"
#include "model/job/requeued_job.hpp"

namespace jobwarden {
namespace {

using Json = nlohmann::ordered_json;

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json(nullptr);
}

/// 7200, not 7200.0.
Json plain(std::optional<double> value) {
  if (value && std::abs(*value) < 0x1p53 && *value == std::floor(*value)) {
    return static_cast<std::int64_t>(*value);
  }
  return or_null(value);
}

Json seconds_or_null(std::optional<Duration> time) {
  return time ? Json(to_seconds(*time)) : Json();
}

Json job_json(const Job& job) {
  Json json = {{"id", job.id},
               {"cluster", job.cluster},
               {"user", or_null(job.user)},
               {"project", or_null(job.project)},
               {"nodes", job.nodes},
               {"start", format_utc(job.span.start)},
               {"end", format_utc(job.span.end)},
               {"duration_s", plain(job.seconds())},
               {"state", state_name(job.state)},
               {"exit_code", or_null(job.exit_code)}};
  json["cause"] = nullptr;
  if (const auto& cause = job.fate.cause)
    json["cause"] = {{"kind", cause_name(cause->kind)}, {"text", cause->full_text()}};
  json["retries"] = job.fate.retries;
  if (job.fate.requeues) json["requeues"] = *job.fate.requeues;
  if (job.name) json["name"] = *job.name;
  if (job.command) json["command"] = *job.command;
  if (job.run) json["run"] = *job.run;
  return json;
}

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
      {"coverage", metric.coverage},
      {"bucket_s", plain(metric.bucket_s)}};
}

Json checkpoint_json(const JobReport& report) {
  const auto& saved = report.job.fate.last_checkpoint;
  if (!saved) return nullptr;
  return {{"time", format_utc(saved->time)},
          {"elapsed_s", to_seconds(saved->time - report.job.span.start)},
          {"path", or_null(saved->path)},
          {"work_after_s", seconds_or_null(unsaved_work(report.job, report.guard))}};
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

Json guard_json(const GuardHistory& guard, Time job_start) {
  Json events = Json::array();
  for (const auto& event : guard.events) {
    events.push_back({{"time", format_utc(event.time)},
                      {"elapsed_s", to_seconds(event.time - job_start)},
                      {"kind", event_name(event.kind)},
                      {"temp_c", plain(event.temp_c)}});
    if (event.node) events.back()["node"] = *event.node;
    if (event.gpu) events.back()["gpu"] = *event.gpu;
    if (event.sensor) events.back()["sensor"] = *event.sensor;
    if (event.threshold_c) events.back()["threshold_c"] = plain(event.threshold_c);
  }
  return {{"active", guard.active},
          {"simulated", guard.simulated},
          {"total_pause_events", guard.total_pause_events},
          {"total_paused_seconds", to_seconds(guard.total_paused)},
          {"total_saving_seconds", seconds_or_null(guard.total_saving)},
          {"total_restarting_seconds", seconds_or_null(guard.total_restarting)},
          {"unacknowledged_kills", guard.unacknowledged_kills},
          {"pause_threshold_c", plain(guard.pause_c)},
          {"resume_threshold_c", plain(guard.resume_c)},
          {"critical_threshold_c", plain(guard.critical_c)},
          {"power_caps", cappings_json(guard.cappings)},
          {"events", events}};
}

Json findings_json(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json evidence = Json::object();
    for (const auto& [name, value] : finding.evidence) evidence[name] = plain(value);
    list.push_back({{"rule", finding.rule},
                    {"severity", severity_name(finding.severity)},
                    {"message", finding.message},
                    {"action", finding.action},
                    {"evidence", evidence},
                    {"where", finding.where}});
  }
  return list;
}

Json job_usage_json(const JobReport& report) {
  return {{"node_hours", or_null(report.node_hours())},
          {"gpu_hours", or_null(report.gpu_hours())},
          {"shared_nodes", report.allocation.shared},
          {"cpu_percent", or_null(report.efficiency.cpu_percent)},
          {"gpu_percent", or_null(report.efficiency.gpu_percent)}};
}

Json report_json(const JobReport& report) {
  Json metrics = Json::object();
  for (const auto& metric : report.metrics) metrics[metric.name] = metric_json(metric);
  Json job = job_json(report.job);
  job["last_checkpoint"] = checkpoint_json(report);
  return {{"schema", 1},
          {"job", job},
          {"metrics", metrics},
          {"unavailable", report.unavailable},
          {"energy",
           {{"total_j", plain(report.energy.total_j())},
            {"cpu_j", plain(report.energy.cpu_j)},
            {"base_j", plain(report.base_j())},
            {"gpu_j", plain(report.energy.gpu_j)}}},
          {"guard", guard_json(report.guard, report.job.span.start)},
          {"usage", job_usage_json(report)},
          {"findings", findings_json(report.findings)},
          {"rules_checked", report.rules_checked},
          {"warnings", report.warnings}};
}

std::string text_of(const Json& json) {
  // Names come from users' files, in any encoding.
  const std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
  // JSON allows U+0080 to U+009F as they are, but a terminal obeys them.
  std::string safe;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\xc2' && static_cast<unsigned char>(text[at + 1]) < 0xa0) {
      safe += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++at]));
    } else {
      safe += text[at];
    }
  }
  return safe;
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
    fields[std::string(usage_key_name(usage.by))] = or_null(row.key);
    for (const auto& [name, value] : usage_fields(row)) fields[std::string(name)] = plain(value);
  }
  return text_of(list);
}

std::string to_json(const Comparison& comparison) {
  Json json = {{"schema", 1},
               {"a", job_json(comparison.a)},
               {"b", job_json(comparison.b)},
               {"totals", Json::object()},
               {"metrics", Json::object()},
               {"findings",
                {{"only_a", comparison.findings_only_a},
                 {"only_b", comparison.findings_only_b},
                 {"both", comparison.findings_both}}}};
  for (const Difference& figure : comparison.figures) {
    Json& entry = figure.statistic.empty() ? json["totals"][figure.name]
                                           : json["metrics"][figure.name][figure.statistic];
    entry = {{"unit", figure.unit},
             {"a", plain(figure.a)},
             {"b", plain(figure.b)},
             {"change_percent", plain(figure.change_percent())}};
    if (!figure.obstacle.empty()) entry["not_comparable"] = figure.obstacle;
  }
  return text_of(json);
}

Readers readers_of(std::span<const JobReport> reports) {
  const auto has_secrets = [](const JobReport& report) {
    return report.job.command || report.job.fate.has_secrets();
  };
  return std::ranges::any_of(reports, has_secrets) ? Readers::owner : Readers::by_umask;
}

}  // namespace jobwarden
