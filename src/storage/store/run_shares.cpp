#include "storage/store/run_shares.hpp"

#include <algorithm>
#include <map>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

struct Holder {
  Span span;
  double share = 1;  // Of each of its nodes.
  std::vector<std::string> nodes;
  std::vector<std::string> gpus;
  double node_part = 1;
  double gpu_part = 1;
};

/// What is asked of one node or GPU over time, where 1 is all of it.
class Demand {
 public:
  void add(Span span, double share) {
    changes_[span.start] += share;
    changes_[span.end] -= share;
  }

  /// The part of what it asked for that a holder got.
  double granted(Span span) {
    if (seconds_granted_.empty()) add_up();
    if (span.length() <= Duration::zero()) return 1;
    return (seconds_granted_[span.end] - seconds_granted_[span.start]) / to_seconds(span.length());
  }

 private:
  void add_up() {
    double level = 0;
    double seconds = 0;
    Time before = changes_.begin()->first;
    for (const auto& [time, change] : changes_) {
      seconds += to_seconds(time - std::exchange(before, time)) / std::max(1.0, level);
      seconds_granted_[time] = seconds;
      level += change;
    }
  }

  std::map<Time, double> changes_;
  std::map<Time, double> seconds_granted_;  // Up to each change.
};

using Demands = std::map<std::string, Demand>;

double mean_granted(Demands& demands, const std::vector<std::string>& names, Span span) {
  constexpr double kRounding = 1e-9;
  double sum = 0;
  for (const std::string& name : names) sum += demands[name].granted(span);
  const auto count = static_cast<double>(names.size());
  return sum >= count * (1 - kRounding) ? 1 : sum / count;
}

// "+ 0" leaves only the index of ends, by which the recent runs are few.
constexpr std::string_view kRunsDuring =
    "run IS NOT NULL AND end_ns >= $1 AND start_ns + 0 <= $2 AND node_part > 0"
    " AND scheduled_key IS NULL";

std::map<std::int64_t, Holder> holders_during(SqlConnection& database, Span span) {
  auto rows = database.query(
      fmt::format("SELECT job_key, start_ns, end_ns, coalesce(nodes_held / node_count, 0),"
                  " CASE WHEN gpu_count > 0 THEN gpu_uuids ELSE '' END, node_part, gpu_part, node "
                  "FROM job JOIN job_node USING (job_key)"
                  " WHERE {}",
                  kRunsDuring),
      span.start, span.end);
  std::map<std::int64_t, Holder> holders;
  std::int64_t key = 0;
  std::string gpus;
  std::string node;
  for (Holder run; rows.next(key, run.span.start, run.span.end, run.share, gpus, run.node_part,
                             run.gpu_part, node);) {
    const auto [entry, is_new] = holders.try_emplace(key, run);
    entry->second.nodes.push_back(node);
    if (!is_new) continue;
    for (const auto gpu : words(gpus)) entry->second.gpus.emplace_back(gpu);
  }
  return holders;
}

void leave_to_scheduler(SqlConnection& database, const Job& job) {
  for (const char* column : {"job_id", "part_of"}) {
    database.query(
        fmt::format("UPDATE job SET node_part = 0 WHERE {} = $1 AND cluster = $2 AND node_part > 0"
                    " AND run IS NOT NULL AND scheduled_key IS NULL AND EXISTS ("
                    " SELECT 1 FROM job AS whole WHERE whole.job_id = $1 AND whole.cluster = $2"
                    " AND whole.scheduled_key IS NOT NULL AND whole.start_ns < job.end_ns"
                    " AND whole.end_ns > job.start_ns)",
                    column),
        job.part_of.value_or(job.id), job.cluster);
  }
}

}  // namespace

void share_among_runs(SqlConnection& database, const Job& stored, bool is_schedulers) {
  // Or two that end together would not see each other.
  if (!is_schedulers) database.lock("runs' shares");
  leave_to_scheduler(database, stored);
  if (is_schedulers) return;
  // The parts of those beside it also depend on their other neighbours.
  Span reach = stored.span;
  for (const auto& [key, run] : holders_during(database, stored.span))
    reach = {std::min(reach.start, run.span.start), std::max(reach.end, run.span.end)};
  const auto holders = holders_during(database, reach);
  Demands nodes;
  Demands gpus;
  for (const auto& [key, run] : holders) {
    for (const std::string& node : run.nodes) nodes[node].add(run.span, run.share);
    for (const std::string& gpu : run.gpus) gpus[gpu].add(run.span, 1);
  }
  for (const auto& [key, run] : holders) {
    if (run.span.overlap(stored.span) == Duration::zero()) continue;
    const double node_part = mean_granted(nodes, run.nodes, run.span);
    const double gpu_part = mean_granted(gpus, run.gpus, run.span);
    if (node_part != run.node_part || gpu_part != run.gpu_part) {
      database.query("UPDATE job SET node_part = $2, gpu_part = $3 WHERE job_key = $1", key,
                     node_part, gpu_part);
    }
  }
}

}  // namespace jobwarden
