#include "store/job_query.hpp"

#include <array>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kFieldExpressions = std::to_array<std::string_view>(
    {"job_id", "job_name", "user_name", "project", "cluster", "state", "start_ns", "end_ns",
     "(end_ns - start_ns) / 1e9", "node_count", "gpu_count",
     "nodes_held * (end_ns - start_ns) / 3.6e12", "(cpu_j + base_j + coalesce(gpu_j, 0)) / 3.6e6",
     "cpu_percent", "gpu_percent", "CASE WHEN guard_active = 1 THEN pause_events END",
     "finding_count"});
static_assert(kFieldExpressions.size() == job_field_name.names.size());

}  // namespace

std::string JobQuery::expression(const JobFigure& figure) {
  if (figure.field) {
    const std::string text(kFieldExpressions.at(static_cast<std::size_t>(*figure.field)));
    return figure.is_number() ? fmt::format("CAST({} AS DOUBLE PRECISION)", text) : text;
  }
  const std::string divisor = parameter(figure.divisor);
  return fmt::format(
      "(SELECT {} / {} FROM metric_summary WHERE job_key = job.job_key AND metric = {} LIMIT 1)",
      statistic_name(figure.statistic), divisor, parameter(figure.metric));
}

std::string JobQuery::where(const JobFilter& filter) {
  std::string sql = "WHERE true";
  const auto add = [&](std::string_view test, const auto& value) {
    if (value) sql += fmt::format(" AND {} {}", test, parameter(value));
  };
  add("job_id =", filter.id);
  add("cluster =", filter.cluster);
  add("user_name =", filter.user);
  add("project =", filter.project);
  add("state =", filter.state ? std::optional(state_name(*filter.state)) : std::nullopt);
  add("end_ns >=", filter.since);
  add("start_ns <=", filter.until);
  if (filter.finding) {
    sql += fmt::format(
        " AND finding_count > 0 AND EXISTS (SELECT 1 FROM job_finding WHERE job_key = job.job_key"
        " AND rule = {})",
        parameter(filter.finding));
  }
  for (const auto& [figure, relation, value] : filter.conditions) {
    const std::string left = expression(figure);
    sql += fmt::format(" AND {} {} {}", left, relation_name(relation), parameter(value));
  }
  return sql;
}

std::string JobQuery::order_and_limit(const JobFilter& filter) {
  const char* direction = filter.ascending ? "ASC" : "DESC";
  // NULLS LAST would keep PostgreSQL from reading the index backwards.
  const std::string order =
      filter.order.field == JobField::start
          ? fmt::format("ORDER BY start_ns {0}, job_key {0}", direction)
          : fmt::format("ORDER BY {} {} NULLS LAST, start_ns DESC, job_key DESC",
                        expression(filter.order), direction);
  return filter.limit ? order + " LIMIT " + parameter(filter.limit) : order;
}

std::vector<std::int64_t> find_job_keys(SqlConnection& database, const JobFilter& filter) {
  JobQuery query;
  std::string sql = "SELECT job_key FROM job " + query.where(filter);
  sql += " " + query.order_and_limit(filter);
  return database.run(sql, query.parameters).column<std::int64_t>();
}

std::vector<JobRow> list_jobs(SqlConnection& database, const JobFilter& filter,
                              std::span<const JobFigure> figures) {
  JobQuery query;
  std::string sql =
      "SELECT cluster, job_id, user_name, project, job_name, start_ns, end_ns, state, exit_code,"
      " node_count, cpu_j, gpu_j, base_j, cpu_percent, gpu_percent, guard_active, pause_events,"
      " finding_rules";
  for (const JobFigure& figure : figures) sql += ", " + query.expression(figure);
  sql += " FROM job " + query.where(filter);
  sql += " " + query.order_and_limit(filter);
  SqlRows found = database.run(sql, query.parameters);
  std::vector<JobRow> rows(found.count());
  for (JobRow& row : rows) {
    Job& job = row.job;
    std::string state;
    std::string rules;
    found.next(job.cluster, job.id, job.user, job.project, job.name, job.span.start, job.span.end,
               state, job.exit_code, row.nodes, row.energy.cpu_j, row.energy.gpu_j,
               row.energy.base_j, row.efficiency.cpu_percent, row.efficiency.gpu_percent,
               row.guarded, row.pause_events, rules);
    row.figures.resize(figures.size());
    found.last_columns(std::span(row.figures));
    job.state = state_name.parse(state).value_or(JobState::unknown);
    for (const auto rule : words(rules)) row.findings.emplace_back(rule);
  }
  return rows;
}

}  // namespace jobwarden
