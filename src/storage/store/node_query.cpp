#include "storage/store/node_query.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "storage/store/job_query.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kFailedJobsNamed = 10;

/// Running out of memory is the program's doing, and a time limit or pre-emption nobody's fault.
constexpr std::string_view kMayBeTheNodes =
    "(cause_kind IN ('node_failure', 'gpu_fault') OR (state IN ('failed', 'thermal_abort', "
    "'telemetry_lost')"
    " AND coalesce(cause_kind, '') NOT IN ('out_of_memory', 'gpu_out_of_memory')))";

std::string mean_over_time(std::string_view figure) {
  return fmt::format(
      "sum({0} * duration_s) / nullif(sum(CASE WHEN {0} IS NOT NULL THEN duration_s END), 0)",
      figure);
}

class NodeTotals {
 public:
  NodeTotals(SqlConnection& database, const JobFilter& filter)
      : database_(database), chosen_(query_.where(filter) + " AND node_part > 0") {
    std::optional<std::int64_t> first;
    database.run("SELECT min(job_key + 0) FROM job " + chosen_, query_.parameters).next(first);
    first_key_ = first.value_or(0);
  }

  std::vector<NodeStanding> read() && {
    count_jobs();
    add_failures();
    add_devices();
    std::vector<NodeStanding> all;
    all.reserve(nodes_.size());
    for (auto& [name, node] : nodes_) all.push_back(std::move(node));
    return all;
  }

 private:
  /// The bound on the keys spares PostgreSQL the older part of the table.
  SqlRows select(std::string_view columns, std::string_view table, std::string_view rest) {
    return database_.run(
        fmt::format(
            "SELECT cluster, node, {} FROM (SELECT * FROM job {}) AS job CROSS JOIN {} AS part"
            " WHERE part.job_key = job.job_key AND part.job_key >= {} {}",
            columns, chosen_, table, first_key_, rest),
        query_.parameters);
  }

  NodeStanding& current() {
    return nodes_.try_emplace({cluster_, node_}, NodeStanding{cluster_, node_}).first->second;
  }

  void count_jobs() {
    auto rows = select("count(*), " + mean_over_time("coalesce(gpu_percent, cpu_percent)"),
                       "job_node", "GROUP BY cluster, node");
    std::optional<double> use;
    for (std::int64_t jobs = 0; rows.next(cluster_, node_, jobs, use);) {
      current().jobs = jobs;
      current().use_percent = use;
    }
  }

  void add_failures() {
    auto rows = select("job_id, user_name", "job_node",
                       fmt::format("AND {} ORDER BY end_ns DESC", kMayBeTheNodes));
    std::set<std::pair<const NodeStanding*, std::optional<std::string>>> users;
    std::optional<std::string> user;
    for (std::string id; rows.next(cluster_, node_, id, user);) {
      NodeStanding& node = current();
      ++node.failed_jobs;
      if (users.emplace(&node, user).second) ++node.users_of_failed_jobs;
      if (node.latest_failed.size() < kFailedJobsNamed) node.latest_failed.push_back(id);
    }
  }

  void add_devices() {
    std::string columns = "gpu, CAST(sum(faults) AS BIGINT)";
    for (const char* figure : {"heat_c", "clock_mhz", "pace"})
      columns += ", " + mean_over_time(figure);
    auto rows = select(columns, "job_device", "GROUP BY cluster, node, gpu");
    for (DeviceStanding one;
         rows.next(cluster_, node_, one.gpu, one.faults, one.heat_c, one.clock_mhz, one.pace);)
      (one.gpu ? current().gpus.emplace_back() : current().whole) = one;
  }

  SqlConnection& database_;
  JobQuery query_;
  std::string chosen_;
  std::int64_t first_key_ = 0;
  std::string cluster_;  // Of the row that was read last,
  std::string node_;     // as is this.
  std::map<std::pair<std::string, std::string>, NodeStanding> nodes_;
};

}  // namespace

NodeRanking node_totals(SqlConnection& database, JobFilter filter) {
  JobQuery query;
  const std::string sql =
      "SELECT end_ns FROM job " + query.where(filter) + " ORDER BY end_ns DESC LIMIT 1";
  Time last;
  if (!database.run(sql, query.parameters).next(last)) return {};
  const Time end = filter.until.value_or(last);
  const Span period{filter.since.value_or(end - std::chrono::days(30)), end};
  filter.since = period.start;
  return {period, NodeTotals(database, filter).read()};
}

}  // namespace jobwarden
