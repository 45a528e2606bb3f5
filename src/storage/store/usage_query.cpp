#include "storage/store/usage_query.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/calendar/time_zone.hpp"
#include "base/core/text.hpp"
#include "storage/store/job_query.hpp"

namespace jobwarden {
namespace {

// `hours` is a job's time inside the period, and `part` the share of the job that this is. Without
// its share of the nodes or the GPUs, a job's energy includes that of other jobs.
constexpr std::string_view kUsageSql = R"(
SELECT count(*), count(CASE WHEN finding_count > 0 THEN 1 END),
       sum(nodes_held * hours), count(nodes_held), sum(gpus * hours), count(gpus),
       sum(own_cpu_j * part) / 3.6e6, count(own_cpu_j),
       sum(own_gpu_j * part) / 3.6e6, count(own_gpu_j),
       sum(CASE WHEN own_cpu_j IS NOT NULL THEN base_j * part END) / 3.6e6,
       sum(cpu_percent * nodes_held * hours)
         / nullif(sum(CASE WHEN cpu_percent IS NOT NULL THEN nodes_held * hours END), 0),
       count(cpu_percent * nodes_held),
       sum(gpu_percent * gpus * hours)
         / nullif(sum(CASE WHEN gpu_percent IS NOT NULL THEN gpus * hours END), 0),
       count(gpu_percent * gpus),
       sum(cpus * hours), count(cpus),
       sum(gpus * hours * (100 - gpu_percent) / 100),
       100 * sum(CASE WHEN asked_bytes > 0 THEN peak_bytes * hours END)
         / nullif(sum(CASE WHEN peak_bytes IS NOT NULL THEN asked_bytes * hours END), 0),
       count(peak_bytes * asked_bytes),
       avg(wait_s), count(wait_s), max(wait_s){labels}
FROM (SELECT *, inside_ns / 3.6e12 AS hours, coalesce(inside_ns / nullif(length_ns, 0), 1) AS part
      FROM (SELECT user_name, project, partition_name, cluster, node_type,
                   finding_count, nodes_held * node_part AS nodes_held,
                   gpu_count * gpu_part AS gpus, base_j * node_part AS base_j,
                   CASE WHEN figures_from_ns IS NULL THEN cpu_percent END AS cpu_percent,
                   CASE WHEN figures_from_ns IS NULL THEN gpu_percent END AS gpu_percent,
                   cpu_count * node_part AS cpus, asked_bytes,
                   CASE WHEN coalesce(asked_nodes, 0) <= node_count THEN peak_bytes END AS peak_bytes,
                   CASE WHEN start_ns >= {start} AND coalesce(requeues, 0) = 0
                         AND coalesce(granted_ns, start_ns) >= submit_ns
                        THEN CAST(coalesce(granted_ns, start_ns) - submit_ns AS DOUBLE PRECISION) / 1e9
                   END AS wait_s,
                   CASE WHEN nodes_held IS NOT NULL THEN cpu_j * cpu_j_part END AS own_cpu_j,
                   CASE WHEN gpu_count IS NOT NULL THEN gpu_j * gpu_j_part END AS own_gpu_j,
                   end_ns - start_ns AS length_ns,
                   CAST(CASE WHEN end_ns < {end} THEN end_ns ELSE {end} END
                        - CASE WHEN start_ns > {start} THEN start_ns ELSE {start} END
                        AS DOUBLE PRECISION) AS inside_ns
            FROM job {where} {ended} {bounds} AND node_part > 0
              AND (end_ns > {start} OR start_ns >= {start})) AS chosen) AS timed
{grouping})";

/// In the order of UsageKey. The month is filled in afterwards.
constexpr auto kLabelColumns = std::to_array<std::string_view>(
    {"user_name", "project", "CAST(NULL AS TEXT)", "partition_name", "cluster", "node_type"});

/// The period's end is left out, so that periods which touch share nothing. With `longest` the
/// index of starts can be used.
std::vector<UsageRow> usage_in(SqlConnection& database, const JobFilter& filter, Span period,
                               const UsageKeys& by, const std::optional<Duration>& longest) {
  JobQuery query;
  const std::string start = query.parameter(period.start);
  const std::string end = query.parameter(period.end);
  // "+ 0" keeps SQLite from reading a whole table by way of the index.
  const std::string bounds = longest ? fmt::format("AND start_ns < {} AND start_ns >= {}", end,
                                                   query.parameter(period.start - *longest))
                                     : "AND start_ns + 0 < " + end;
  // A running job's figures may be of only its latest part.
  const std::string_view ended = filter.state ? "" : "AND state <> 'running'";
  std::string labels;
  for (const UsageKey key : by)
    labels += fmt::format(", {}", kLabelColumns.at(static_cast<std::size_t>(key)));
  const std::string sql =
      fmt::format(fmt::runtime(kUsageSql), fmt::arg("ended", ended), fmt::arg("labels", labels),
                  fmt::arg("grouping", by.empty() ? "" : "GROUP BY" + labels.substr(1)),
                  fmt::arg("start", start), fmt::arg("end", end), fmt::arg("bounds", bounds),
                  fmt::arg("where", query.where(filter)));
  SqlRows found = database.run(sql, query.parameters);
  std::vector<UsageRow> rows(found.count());
  for (UsageRow& row : rows) {
    found.next(row.jobs, row.jobs_with_findings, row.node_hours.value, row.node_hours.jobs,
               row.gpu_hours.value, row.gpu_hours.jobs, row.cpu_kwh.value, row.cpu_kwh.jobs,
               row.gpu_kwh.value, row.gpu_kwh.jobs, row.base_kwh.value, row.cpu_percent.value,
               row.cpu_percent.jobs, row.gpu_percent.value, row.gpu_percent.jobs,
               row.core_hours.value, row.core_hours.jobs, row.wasted_gpu_hours.value,
               row.memory_percent.value, row.memory_percent.jobs, row.mean_wait_s.value,
               row.mean_wait_s.jobs, row.longest_wait_s);
    row.labels.resize(by.size());
    found.last_columns(std::span(row.labels));
    row.base_kwh.jobs = row.cpu_kwh.jobs;
    row.wasted_gpu_hours.jobs = row.gpu_percent.jobs;
  }
  std::ranges::sort(rows, {}, [](const UsageRow& row) {
    return std::tuple<double, const decltype(row.labels)&>(-row.node_hours.value.value_or(0),
                                                           row.labels);
  });
  return rows;
}

template <class Value>
std::optional<Value> one_value(SqlConnection& database, const std::string& sql) {
  std::optional<Value> value;
  database.query(sql).next(value);
  return value;
}

std::vector<UsageRow> usage_by_month(SqlConnection& database, const JobFilter& filter, Span period,
                                     const UsageKeys& by, Duration longest, const TimeZone& zone) {
  const auto first = one_value<Time>(database, "SELECT min(start_ns) FROM job");
  const auto last = one_value<Time>(database, "SELECT max(end_ns) FROM job");
  std::vector<UsageRow> rows;
  if (!first || !last) return rows;
  for (Time from = std::max(period.start, *first); from <= *last && from < period.end;) {
    const Time to = std::min(zone.start_of_next_month(from), period.end);
    for (UsageRow& row : usage_in(database, filter, {from, to}, by, longest)) {
      row.labels.at(std::ranges::find(by, UsageKey::month) - by.begin()) =
          zone.format(from, "%Y-%m");
      rows.push_back(std::move(row));
    }
    from = to;
  }
  return rows;
}

}  // namespace

Usage total_usage(SqlConnection& database, const JobFilter& filter, const UsageKeys& by,
                  const TimeZone& zone) {
  const Span period{filter.since.value_or(Time::min()), filter.until.value_or(Time::max())};
  JobFilter timeless = filter;
  timeless.since = timeless.until = std::nullopt;
  const Duration longest =
      from_seconds(one_value<double>(database, "SELECT max(duration_s) FROM job").value_or(0) + 1);
  const auto reach = filter.since ? std::optional(longest) : std::nullopt;
  Usage usage{by};
  usage.rows = std::ranges::count(by, UsageKey::month) > 0
                   ? usage_by_month(database, timeless, period, by, longest, zone)
                   : usage_in(database, timeless, period, by, reach);
  usage.total = usage_in(database, timeless, period, {}, reach).at(0);
  return usage;
}

}  // namespace jobwarden
