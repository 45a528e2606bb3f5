#include "storage/store/job_query.hpp"

#include <fmt/ranges.h>

#include <array>

#include "storage/store/tag_cell.hpp"

namespace jobwarden {
namespace {

constexpr auto kFieldExpressions = std::to_array<std::string_view>(
    {"job_id",
     "substr(job_name, 1, 256)",
     "user_name",
     "project",
     "cluster",
     "state",
     "start_ns",
     "end_ns",
     "duration_s",
     "CAST(node_count AS DOUBLE PRECISION)",
     "CAST(gpu_count AS DOUBLE PRECISION)",
     "node_hours",
     "coalesce(kwh, gpu_j / 3.6e6)",
     "cpu_percent",
     "gpu_percent",
     "pauses",
     "CAST(finding_count AS DOUBLE PRECISION)",
     "(gpu_count * duration_s / 3600)",
     "(gpu_j / 3.6e6)",
     "CAST(rules_checked AS DOUBLE PRECISION)",
     "steps",
     "steps_per_s",
     "(coalesce(cpu_j + gpu_j, cpu_j, gpu_j) / nullif(steps_done, 0))",
     "tokens",
     "tokens_per_s",
     "(coalesce(cpu_j + gpu_j, cpu_j, gpu_j) / nullif(tokens_done, 0))",
     "last_loss",
     "(cpu_count * duration_s / 3600)",
     "(CASE WHEN figures_from_ns IS NULL THEN gpu_count * duration_s * (100 - gpu_percent) / "
     "360000 END)"});
static_assert(kFieldExpressions.size() == job_field_name.names.size());

/// The order is that of the index, so that PostgreSQL does not hope for luck with a table scan.
std::string keys_from(std::string_view table, std::string_view test, std::string_view order) {
  return fmt::format("SELECT job_key FROM {} WHERE {} ORDER BY {}", table, test, order);
}

JobTest test_in_start_order(const std::string& sql) {
  return {sql, keys_from("job", sql, "start_ns"), true};
}

}  // namespace

std::string key_is_among(std::span<const std::int64_t> keys) {
  return keys.empty() ? "false" : fmt::format("job_key IN ({})", fmt::join(keys, ","));
}

std::string without_index(std::string_view test) { return fmt::format("({}) IS TRUE", test); }

std::string JobQuery::stored_expression(const JobFigure& figure) {
  if (figure.field)
    return std::string(kFieldExpressions.at(static_cast<std::size_t>(*figure.field)));
  return fmt::format("(SELECT {} FROM metric_summary WHERE job_key = job.job_key AND {} LIMIT 1)",
                     statistic_name(figure.statistic),
                     without_index("metric = " + parameter(figure.metric)));
}

std::string JobQuery::expression(const JobFigure& figure) {
  const std::string stored = stored_expression(figure);
  return figure.field ? stored : stored + " / " + parameter(figure.divisor);
}

JobTest JobQuery::test_of(const JobCondition& condition) {
  const JobFigure& figure = condition.figure;
  const std::string left = stored_expression(figure);
  const std::string right = fmt::format(" {} {}", relation_name(condition.relation),
                                        parameter(condition.value * figure.divisor));
  JobTest test{left + right};
  // As in Job::duration(): samples without times are stored with no length.
  if (figure.field == JobField::duration_s)
    test.sql += " AND " + without_index("duration_s > 0 OR state <> 'unknown'");
  if (condition.relation == Relation::unequal) return test;
  const std::string statistic(statistic_name(figure.statistic));
  test.keys = figure.field
                  ? keys_from("job", test.sql, left)
                  : keys_from("metric_summary",
                              "metric = " + parameter(figure.metric) + " AND " + statistic + right,
                              statistic);
  return test;
}

std::string JobQuery::parameters_for(const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += (list.empty() ? "(" : ",") + parameter(value);
  return list + ")";
}

JobTest JobQuery::test_of(const Viewer& viewer) {
  const std::string own = "user_name = " + parameter(viewer.user);
  if (viewer.projects.empty()) return {own};
  const std::string sql =
      fmt::format("({} OR project IN {})", own, parameters_for(viewer.projects));
  return {sql, "SELECT job_key FROM job WHERE " + sql};
}

std::vector<JobTest> JobQuery::tests(const JobFilter& filter) {
  std::vector<JobTest> all;
  const auto add_label = [&](std::string_view column, const auto& value) {
    if (value) all.push_back(test_in_start_order(fmt::format("{} = {}", column, parameter(value))));
  };
  add_label("job_id", filter.id);
  add_label("run", filter.run);
  add_label("part_of", filter.part_of);
  add_label("user_name", filter.user);
  add_label("substr(job_name, 1, 256)", filter.name);
  add_label("project", filter.project);
  add_label("partition_name", filter.partition);
  add_label("state", filter.state ? std::optional(state_name(*filter.state)) : std::nullopt);
  add_label("cluster", filter.cluster);
  if (filter.since || filter.until) {
    std::string period = "start_ns <= " + parameter(filter.until.value_or(Time::max()));
    // No job that started before this bound can have lasted until `since`.
    if (filter.since) {
      period += fmt::format(
          " AND start_ns >= {0} - 1000000000 * (SELECT CAST(max(duration_s) + 1 AS BIGINT) FROM "
          "job)"
          " AND {1}",
          parameter(filter.since), without_index("end_ns >= " + parameter(filter.since)));
    }
    all.push_back(test_in_start_order(period));
  }
  if (filter.finding) {
    const std::string rule = "rule = " + parameter(filter.finding);
    all.push_back({fmt::format("finding_count > 0 AND (SELECT count(*) FROM job_finding"
                               " WHERE job_key = job.job_key AND {}) > 0",
                               without_index(rule)),
                   keys_from("job_finding", rule, "job_key")});
  }
  if (!filter.nodes.empty()) {
    const std::string among = "node IN " + parameters_for(filter.nodes);
    all.push_back(
        {fmt::format("(SELECT count(*) FROM job_node WHERE job_key = job.job_key AND {}) > 0",
                     without_index(among)),
         keys_from("job_node", among, "node")});
  }
  for (const std::string& tag : filter.tags) {
    // The engines' functions that find a text have different names.
    const std::string test =
        fmt::format("tags <> '' AND replace(tags, {}, '') <> tags", parameter(part_of_cell(tag)));
    all.push_back({test, keys_from("job", test, "start_ns")});
  }
  for (const JobCondition& condition : filter.conditions) all.push_back(test_of(condition));
  if (filter.text) {
    constexpr std::string_view kSearched =
        "job_id || '\n' || coalesce(user_name, '') || '\n' || coalesce(project, '') || '\n'"
        " || coalesce(job_name, '') || '\n' || tags";
    all.push_back({fmt::format("length(replace(lower({0}), lower({1}), '')) < length({0})",
                               kSearched, parameter(filter.text))});
  }
  if (filter.viewer) all.push_back(test_of(*filter.viewer));
  return all;
}

std::string JobQuery::where(const JobFilter& filter) {
  std::string sql = "WHERE true";
  for (const JobTest& test : tests(filter)) sql += " AND " + test.sql;
  return sql;
}

}  // namespace jobwarden
