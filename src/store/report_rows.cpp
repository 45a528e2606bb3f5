#include "store/report_rows.hpp"

#include "core/result.hpp"

namespace jobwarden {
namespace {

constexpr std::string_view kJobColumns =
    "cluster, job_id, user_name, project, start_ns, end_ns, state, exit_code, cpu_j, gpu_j, base_j,"
    " guard_active, guard_simulated, pause_events, paused_ns, job_name, command";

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

}  // namespace

void insert_report(SqlConnection& database, const JobReport& report,
                   std::optional<std::int64_t> scheduled_key) {
  const auto& [job, metrics, unavailable, energy, guard, warnings] = report;
  const std::int64_t key = database.integer(
      fmt::format("INSERT INTO job ({}, scheduled_key) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9,"
                  " $10, $11, $12, $13, $14, $15, $16, $17, $18) RETURNING job_key",
                  kJobColumns),
      job.cluster, job.id, job.user, job.project, job.span.start, job.span.end,
      state_name(job.state), job.exit_code, energy.cpu_j, energy.gpu_j, energy.base_j, guard.active,
      guard.simulated, guard.total_pause_events, guard.total_paused, job.name, job.command,
      scheduled_key);
  insert_list(database, "job_node", key, job.nodes, sql_row<std::string>);
  insert_list(database, "job_warning", key, warnings, sql_row<std::string>);
  insert_list(database, "metric_summary", key, metrics, [](const MetricSummary& metric) {
    const Statistics& figures = metric.statistics;
    return sql_row(metric.name, metric.unit, metric.json_unit, scope_name(metric.scope),
                   metric.series, figures.median_avg, figures.median_stddev, figures.min_p10,
                   figures.max_p90, figures.mean, metric.coverage, metric.bucket_s);
  });
  insert_list(database, "guard_event", key, guard.events, [](const GuardEvent& event) {
    return sql_row(event.time, event_name(event.kind), event.temp_c, event.node);
  });
  std::vector<SqlRow> reasons;
  reasons.reserve(unavailable.size());
  for (const auto& [metric, reason] : unavailable) reasons.push_back(sql_row(key, metric, reason));
  database.insert("unavailable_metric", reasons);
}

JobReport load_report(SqlConnection& database, std::int64_t job_key) {
  JobReport report;
  auto& [job, metrics, unavailable, energy, guard, warnings] = report;
  std::string state;
  database.query(fmt::format("SELECT {} FROM job WHERE job_key = $1", kJobColumns), job_key)
      .next(job.cluster, job.id, job.user, job.project, job.span.start, job.span.end, state,
            job.exit_code, energy.cpu_j, energy.gpu_j, energy.base_j, guard.active, guard.simulated,
            guard.total_pause_events, guard.total_paused, job.name, job.command);
  job.state = known(state_name, state);
  job.nodes = select_list(database, "job_node", job_key, "node").column<std::string>();
  warnings = select_list(database, "job_warning", job_key, "message").column<std::string>();
  metrics = load_metrics(database, job_key);
  guard.events = load_events(database, job_key);
  auto rows =
      database.query("SELECT metric, reason FROM unavailable_metric WHERE job_key = $1", job_key);
  for (std::string metric, reason; rows.next(metric, reason);) unavailable[metric] = reason;
  return report;
}

}  // namespace jobwarden
