#include "storage/store/run_shares.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "storage/store/overlaps.hpp"
#include "storage/store/report_rows.hpp"

namespace jobwarden {
namespace {

/// Nodes or GPUs. All but the metric are SQL.
struct UnitKind {
  std::string_view power_metric;
  std::string_view units;  ///< Words, in a row for each of the job's nodes.
  std::string_view share;
  std::string_view joules;
  std::string_view base_joules;  ///< Which the metric includes, and `joules` does not.
  std::string_view part_columns;
};

constexpr UnitKind kNodeUnits{"energy_sum",
                              "node",
                              "coalesce(nodes_held / node_count, 0)",
                              "cpu_j",
                              "base_j / nullif(nodes_held, 0)",
                              "node_part, cpu_j_part"};
constexpr UnitKind kGpuUnits{"gpu_power",
                             "CASE WHEN gpu_count > 0 THEN gpu_uuids ELSE '' END",
                             "CAST(1 AS DOUBLE PRECISION)",
                             "gpu_j",
                             "CAST(0 AS DOUBLE PRECISION)",
                             "gpu_part, gpu_j_part"};

// "+ 0" leaves only the index of ends, by which the recent runs are few.
constexpr std::string_view kRunsDuring =
    "run IS NOT NULL AND end_ns >= $1 AND start_ns + 0 <= $2 AND node_part > 0"
    " AND scheduled_key IS NULL";

Cells power_of(SqlConnection& database, std::int64_t key, std::string_view metric, double base_w) {
  const auto lines = load_report(database, key).plots.timelines;
  const auto found = std::ranges::find(lines, metric, &Timeline::metric);
  Cells power = found == lines.end() ? Cells() : found->median;
  for (float& watts : power) watts = std::fdim(watts, static_cast<float>(base_w));
  return power;
}

/// Brings the parts of the runs during `changed` up to date, from all the runs during `reach`.
void share_units(SqlConnection& database, const UnitKind& kind, Span changed, Span reach) {
  auto rows = database.query(
      fmt::format("SELECT job_key, start_ns, end_ns, {}, {}, {}, {}, {} FROM job JOIN job_node"
                  " USING (job_key) WHERE {} ORDER BY job_key",
                  kind.units, kind.share, kind.joules, kind.base_joules, kind.part_columns,
                  kRunsDuring),
      reach.start, reach.end);
  std::vector<UnitClaim> claims;
  std::vector<std::pair<std::int64_t, CountedPart>> stored;
  std::int64_t key = 0;
  std::string units;
  std::optional<double> base_j;
  CountedPart part;
  for (UnitClaim claim; rows.next(key, claim.span.start, claim.span.end, units, claim.share,
                                  claim.joules, base_j, part.of_time, part.of_energy);) {
    if (stored.empty() || stored.back().first != key) {
      claim.load_power = [&database, &kind, key, base_j, length = claim.span.length()] {
        return power_of(database, key, kind.power_metric, base_j.value_or(0) / to_seconds(length));
      };
      claims.push_back(claim);
      stored.emplace_back(key, part);
    }
    auto& held = claims.back().units;
    for (const auto unit : words(units)) {
      if (std::ranges::count(held, unit) == 0) held.emplace_back(unit);
    }
  }
  const auto parts = counted_parts(claims);
  for (std::size_t at = 0; at < claims.size(); ++at) {
    if (claims[at].span.overlap(changed) == Duration::zero() || parts[at] == stored[at].second)
      continue;
    database.query(
        fmt::format("UPDATE job SET ({}) = ($2, $3) WHERE job_key = $1", kind.part_columns),
        stored[at].first, parts[at].of_time, parts[at].of_energy);
  }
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
  std::optional<Time> first;
  std::optional<Time> last;
  database
      .query(fmt::format("SELECT min(start_ns), max(end_ns) FROM job WHERE {}", kRunsDuring),
             stored.span.start, stored.span.end)
      .next(first, last);
  if (!first || !last) return;
  for (const UnitKind& kind : {kNodeUnits, kGpuUnits})
    share_units(database, kind, stored.span, {*first, *last});
}

}  // namespace jobwarden
