#include "store/report_rows.hpp"

#include "core/text.hpp"
#include "store/plot_encoding.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kJobColumns =
    "cluster, job_id, user_name, project, start_ns, end_ns, state, exit_code, cpu_j, gpu_j, base_j,"
    " guard_active, guard_simulated, pause_events, paused_ns, job_name, command,"
    " unacknowledged_kills, pause_c, resume_c, critical_c, nodes_held, gpu_count, shared,"
    " cpu_percent, gpu_percent, rules_checked";

template <class Enum, std::size_t Count>
Enum known(const EnumNames<Enum, Count>& names, const std::string& name) {
  if (const auto value = names.parse(name)) return *value;
  throw Failure("the store holds '{}', which this version does not know", name);
}

/// Inserts a row for each item: the job's key, the item's position, and what `cells` gives.
template <class Items, class Cells>
void insert_list(SqlConnection& database, std::string_view table, std::int64_t key,
                 const Items& items, Cells cells) {
  std::vector<SqlRow> rows;
  for (const auto& item : items) {
    SqlRow row = sql_row(key, rows.size());
    for (SqlValue& cell : cells(item)) row.push_back(std::move(cell));
    rows.push_back(std::move(row));
  }
  database.insert(table, rows);
}

SqlRows select_list(SqlConnection& database, std::string_view table, std::int64_t key,
                    std::string_view columns) {
  return database.query(
      fmt::format("SELECT {} FROM {} WHERE job_key = $1 ORDER BY position", columns, table), key);
}

std::vector<MetricSummary> load_metrics(SqlConnection& database, std::int64_t key) {
  std::vector<MetricSummary> metrics;
  auto rows = select_list(database, "metric_summary", key,
                          "metric, unit, json_unit, scope, series, median_avg, median_stddev,"
                          " min_p10, max_p90, mean, coverage, bucket_s");
  MetricSummary metric;
  Statistics& figures = metric.statistics;
  std::string scope;
  while (rows.next(metric.name, metric.unit, metric.json_unit, scope, metric.series,
                   figures.median_avg, figures.median_stddev, figures.min_p10, figures.max_p90,
                   figures.mean, metric.coverage, metric.bucket_s)) {
    metric.scope = known(scope_name, scope);
    metrics.push_back(metric);
  }
  return metrics;
}

std::vector<GuardEvent> load_events(SqlConnection& database, std::int64_t key) {
  std::vector<GuardEvent> events;
  auto rows = select_list(database, "guard_event", key, "time_ns, kind, temp_c, node");
  GuardEvent event;
  for (std::string kind; rows.next(event.time, kind, event.temp_c, event.node);) {
    event.kind = known(event_name, kind);
    events.push_back(event);
  }
  return events;
}

SqlRow finding_cells(const Finding& finding) {
  std::string evidence;
  for (const auto& [name, value] : finding.evidence)
    evidence += fmt::format("{} {}\n", value, name);
  std::string where;
  for (const auto& name : finding.where) where += name + "\n";
  return sql_row(finding.rule, severity_name(finding.severity), finding.message, finding.action,
                 evidence, where);
}

std::vector<Finding> load_findings(SqlConnection& database, std::int64_t key) {
  auto rows = select_list(database, "job_finding", key,
                          "rule, severity, message, action, evidence, concerned");
  std::vector<Finding> findings(rows.count());
  for (Finding& finding : findings) {
    std::string severity;
    std::string evidence;
    std::string where;
    rows.next(finding.rule, severity, finding.message, finding.action, evidence, where);
    finding.severity = known(severity_name, severity);
    for (const auto line : ended_lines(evidence)) {
      const std::size_t space = line.find(' ');
      if (const auto value = parse_number<double>(line.substr(0, space)))
        finding.evidence.emplace(line.substr(space + 1), *value);
    }
    for (const auto name : ended_lines(where)) finding.where.emplace_back(name);
  }
  return findings;
}

void load_plots(SqlConnection& database, std::int64_t key, JobReport& report) {
  Blob blob;
  if (!database.query("SELECT plots FROM job_plots WHERE job_key = $1", key).next(blob)) return;
  if (auto plots = decode_plots(blob.bytes)) {
    report.plots = *std::move(plots);
  } else {
    report.warnings.push_back("the stored plots cannot be shown: " + plots.error());
  }
}

std::int64_t insert_job_row(SqlConnection& database, const JobReport& report,
                            std::optional<std::int64_t> scheduled_key) {
  const Job& job = report.job;
  const GuardHistory& guard = report.guard;
  const auto& [cpu_j, gpu_j, base_j] = report.energy;
  const auto& [nodes_held, gpus, shared] = report.allocation;
  std::string rules;
  for (const Finding& finding : report.findings) rules += finding.rule + " ";
  const SqlRow row = sql_row(
      job.cluster, job.id, job.user, job.project, job.span.start, job.span.end,
      state_name(job.state), job.exit_code, cpu_j, gpu_j, base_j, guard.active, guard.simulated,
      guard.total_pause_events, guard.total_paused, job.name, job.command,
      guard.unacknowledged_kills, guard.pause_c, guard.resume_c, guard.critical_c, nodes_held, gpus,
      shared, report.efficiency.cpu_percent, report.efficiency.gpu_percent, report.rules_checked,
      scheduled_key, job.nodes.size(), report.findings.size(), trim(rules));
  std::string values = "$1";
  for (std::size_t number = 2; number <= row.size(); ++number)
    values += fmt::format(", ${}", number);
  std::int64_t key = 0;
  database
      .run(fmt::format("INSERT INTO job ({}, scheduled_key, node_count, finding_count,"
                       " finding_rules) VALUES ({}) RETURNING job_key",
                       kJobColumns, values),
           row)
      .next(key);
  return key;
}

}  // namespace

void insert_report(SqlConnection& database, const JobReport& report,
                   std::optional<std::int64_t> scheduled_key) {
  const std::int64_t key = insert_job_row(database, report, scheduled_key);
  insert_list(database, "job_node", key, report.job.nodes, sql_row<std::string>);
  insert_list(database, "job_warning", key, report.warnings, sql_row<std::string>);
  insert_list(database, "metric_summary", key, report.metrics, [](const MetricSummary& metric) {
    const Statistics& figures = metric.statistics;
    return sql_row(metric.name, metric.unit, metric.json_unit, scope_name(metric.scope),
                   metric.series, figures.median_avg, figures.median_stddev, figures.min_p10,
                   figures.max_p90, figures.mean, metric.coverage, metric.bucket_s);
  });
  insert_list(database, "guard_event", key, report.guard.events, [](const GuardEvent& event) {
    return sql_row(event.time, event_name(event.kind), event.temp_c, event.node);
  });
  std::vector<SqlRow> reasons;
  reasons.reserve(report.unavailable.size());
  for (const auto& [metric, reason] : report.unavailable)
    reasons.push_back(sql_row(key, metric, reason));
  database.insert("unavailable_metric", reasons);
  insert_list(database, "job_finding", key, report.findings, finding_cells);
  if (report.plots != Plots())
    database.insert("job_plots", {sql_row(key, Blob{encode_plots(report.plots)})});
}

JobReport load_report(SqlConnection& database, std::int64_t job_key, Detail detail) {
  JobReport report;
  Job& job = report.job;
  GuardHistory& guard = report.guard;
  Energy& energy = report.energy;
  auto& [nodes_held, gpus, shared] = report.allocation;
  std::string state;
  database.query(fmt::format("SELECT {} FROM job WHERE job_key = $1", kJobColumns), job_key)
      .next(job.cluster, job.id, job.user, job.project, job.span.start, job.span.end, state,
            job.exit_code, energy.cpu_j, energy.gpu_j, energy.base_j, guard.active, guard.simulated,
            guard.total_pause_events, guard.total_paused, job.name, job.command,
            guard.unacknowledged_kills, guard.pause_c, guard.resume_c, guard.critical_c, nodes_held,
            gpus, shared, report.efficiency.cpu_percent, report.efficiency.gpu_percent,
            report.rules_checked);
  job.state = known(state_name, state);
  job.nodes = select_list(database, "job_node", job_key, "node").column<std::string>();
  report.warnings = select_list(database, "job_warning", job_key, "message").column<std::string>();
  report.metrics = load_metrics(database, job_key);
  guard.events = load_events(database, job_key);
  auto rows =
      database.query("SELECT metric, reason FROM unavailable_metric WHERE job_key = $1", job_key);
  for (std::string metric, reason; rows.next(metric, reason);) report.unavailable[metric] = reason;
  report.findings = load_findings(database, job_key);
  if (detail == Detail::with_plots) load_plots(database, job_key, report);
  return report;
}

}  // namespace jobwarden
