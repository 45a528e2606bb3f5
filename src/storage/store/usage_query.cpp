#include "storage/store/usage_query.hpp"

#include <algorithm>

#include "base/calendar/time_zone.hpp"
#include "base/core/text.hpp"
#include "storage/store/job_query.hpp"

namespace jobwarden {
namespace {

// `hours` is a job's time inside the period, and `part` the share of the job that this is. Without
// its share of the nodes or the GPUs, a job's energy includes that of other jobs.
constexpr std::string_view kUsageSql = R"(
SELECT label, count(*), count(CASE WHEN finding_count > 0 THEN 1 END),
       sum(nodes_held * hours), count(nodes_held), sum(gpus * hours), count(gpus),
       sum(own_cpu_j * part) / 3.6e6, count(own_cpu_j),
       sum(own_gpu_j * part) / 3.6e6, count(own_gpu_j),
       sum(CASE WHEN own_cpu_j IS NOT NULL THEN base_j * part END) / 3.6e6,
       sum(cpu_percent * nodes_held * hours)
         / nullif(sum(CASE WHEN cpu_percent IS NOT NULL THEN nodes_held * hours END), 0),
       count(cpu_percent * nodes_held),
       sum(gpu_percent * gpus * hours)
         / nullif(sum(CASE WHEN gpu_percent IS NOT NULL THEN gpus * hours END), 0),
       count(gpu_percent * gpus)
FROM (SELECT *, inside_ns / 3.6e12 AS hours, coalesce(inside_ns / nullif(length_ns, 0), 1) AS part
      FROM (SELECT {label} AS label, finding_count, nodes_held * node_part AS nodes_held,
                   gpu_count * gpu_part AS gpus, base_j * node_part AS base_j,
                   cpu_percent, gpu_percent,
                   CASE WHEN nodes_held IS NOT NULL THEN cpu_j * cpu_j_part END AS own_cpu_j,
                   CASE WHEN gpu_count IS NOT NULL THEN gpu_j * gpu_j_part END AS own_gpu_j,
                   end_ns - start_ns AS length_ns,
                   CAST(CASE WHEN end_ns < {end} THEN end_ns ELSE {end} END
                        - CASE WHEN start_ns > {start} THEN start_ns ELSE {start} END
                        AS DOUBLE PRECISION) AS inside_ns
            FROM job {where} {ended} {bounds} AND node_part > 0
              AND (end_ns > {start} OR start_ns >= {start})) AS chosen) AS timed
GROUP BY label)";

constexpr std::string_view kNoLabel = "CAST(NULL AS TEXT)";

/// The period's end is left out, so that periods which touch share nothing. With `longest` the
/// index of starts can be used.
std::vector<UsageRow> usage_in(SqlConnection& database, const JobFilter& filter, Span period,
                               std::string_view label, std::optional<Duration> longest = {}) {
  JobQuery query;
  const std::string start = query.parameter(period.start);
  const std::string end = query.parameter(period.end);
  // "+ 0" keeps SQLite from reading a whole table by way of the index.
  const std::string bounds = longest ? fmt::format("AND start_ns < {} AND start_ns >= {}", end,
                                                   query.parameter(period.start - *longest))
                                     : "AND start_ns + 0 < " + end;
  // A running job's record is only as recent as somebody's last look at it.
  const std::string_view ended = filter.state ? "" : "AND state <> 'running'";
  const std::string sql =
      fmt::format(fmt::runtime(kUsageSql), fmt::arg("ended", ended), fmt::arg("label", label),
                  fmt::arg("start", start), fmt::arg("end", end), fmt::arg("bounds", bounds),
                  fmt::arg("where", query.where(filter)));
  SqlRows found = database.run(sql, query.parameters);
  std::vector<UsageRow> rows(found.count());
  for (UsageRow& row : rows) {
    found.next(row.key, row.jobs, row.jobs_with_findings, row.node_hours.value, row.node_hours.jobs,
               row.gpu_hours.value, row.gpu_hours.jobs, row.cpu_kwh.value, row.cpu_kwh.jobs,
               row.gpu_kwh.value, row.gpu_kwh.jobs, row.base_kwh.value, row.cpu_percent.value,
               row.cpu_percent.jobs, row.gpu_percent.value, row.gpu_percent.jobs);
    row.base_kwh.jobs = row.cpu_kwh.jobs;
  }
  return rows;
}

std::vector<UsageRow> usage_by_month(SqlConnection& database, const JobFilter& filter, Span period,
                                     const TimeZone& zone) {
  JobQuery query;
  const std::string sql =
      "SELECT min(start_ns), max(end_ns), max(end_ns - start_ns) FROM job " + query.where(filter);
  std::optional<Time> first;
  std::optional<Time> last;
  std::optional<Duration> longest;
  database.run(sql, query.parameters).next(first, last, longest);
  std::vector<UsageRow> rows;
  if (!first || !last) return rows;
  for (Time from = std::max(period.start, *first); from <= *last && from < period.end;) {
    const Time to = std::min(zone.start_of_next_month(from), period.end);
    for (UsageRow& row : usage_in(database, filter, {from, to}, kNoLabel, longest)) {
      row.key = zone.format(from, "%Y-%m");
      rows.push_back(std::move(row));
    }
    from = to;
  }
  return rows;
}

}  // namespace

Usage total_usage(SqlConnection& database, const JobFilter& filter, UsageKey by,
                  const TimeZone& zone) {
  const Span period{filter.since.value_or(Time::min()), filter.until.value_or(Time::max())};
  JobFilter timeless = filter;
  timeless.since = timeless.until = std::nullopt;
  Usage usage{by};
  if (by == UsageKey::month) {
    usage.rows = usage_by_month(database, timeless, period, zone);
  } else {
    usage.rows =
        usage_in(database, timeless, period, by == UsageKey::user ? "user_name" : "project");
    std::ranges::sort(usage.rows, {}, [](const UsageRow& row) {
      return std::pair(-row.node_hours.value.value_or(0), row.key);
    });
  }
  for (const UsageRow& all : usage_in(database, timeless, period, kNoLabel)) usage.total = all;
  return usage;
}

}  // namespace jobwarden
