#include "store/save_report.hpp"

#include <algorithm>
#include <set>

#include "store/report_rows.hpp"

namespace jobwarden {
namespace {

bool share_a_node(const Job& one, const Job& other) {
  const std::set<std::string_view> nodes(one.nodes.begin(), one.nodes.end());
  return std::ranges::any_of(other.nodes, [&](const auto& node) { return nodes.contains(node); });
}

/// `known` says which job it was. What it leaves open comes from `other`.
Job completed_by(Job known, const Job& other) {
  for (const auto label : {&Job::user, &Job::project, &Job::name, &Job::command}) {
    if (!(known.*label)) known.*label = other.*label;
  }
  if (known.state == JobState::unknown && other.state != JobState::running) {
    known.state = other.state;
    known.exit_code = other.exit_code;
  }
  return known;
}

/// One record of two. `first` names the job, and gives the figures unless it has none.
JobReport combine(const JobReport& first, const JobReport& second) {
  JobReport report = first.metrics.empty() && !second.metrics.empty() ? second : first;
  report.job = completed_by(first.job, second.job);
  const JobReport& guarded = first.guard.active ? first : second;
  // Findings that were made without the guard's history may take its pauses for idleness.
  if (guarded.guard.active && !report.guard.active &&
      (!guarded.guard.events.empty() || report.rules_checked == 0)) {
    report.findings = guarded.findings;
    report.rules_checked = guarded.rules_checked;
  }
  report.guard = guarded.guard;
  return report;
}

}  // namespace

Saved save_report(SqlConnection& database, const JobReport& report,
                  std::optional<std::int64_t> scheduled_key) {
  const Job& job = report.job;
  database.lock("job " + job.id);
  // Attempts that only touch are different jobs, unless they start together.
  auto same_id = database.query(
      "SELECT job_key, scheduled_key FROM job WHERE cluster = $1 AND job_id = $2"
      " AND (start_ns = $3 OR (start_ns < $4 AND end_ns > $3))" +
          std::string(scheduled_key
                          ? " AND scheduled_key IS NULL UNION ALL"
                            " SELECT job_key, scheduled_key FROM job WHERE scheduled_key = $5"
                          : " AND $5 = 0"),
      job.cluster, job.id, job.span.start, job.span.end, scheduled_key.value_or(0));
  const bool from_scheduler = scheduled_key.has_value();
  JobReport merged = report;
  merged.profile = {};
  Saved saved = Saved::added;
  std::int64_t key = 0;
  for (std::optional<std::int64_t> stored_key; same_id.next(key, stored_key);) {
    const JobReport stored = load_report(database, key);
    const bool same_attempt = stored_key && stored_key == scheduled_key;
    if (!same_attempt && (!share_a_node(stored.job, job) || (stored_key && scheduled_key)))
      continue;
    if (stored_key && !from_scheduler) {
      merged = combine(stored, merged);
      scheduled_key = stored_key;
    } else {
      merged = combine(merged, stored);
    }
    if (stored == merged && stored_key == scheduled_key && same_id.count() == 1)
      return Saved::unchanged;
    database.query("DELETE FROM job WHERE job_key = $1", key);
    saved = Saved::replaced;
  }
  insert_report(database, merged, scheduled_key, std::nullopt);
  return saved;
}

}  // namespace jobwarden
