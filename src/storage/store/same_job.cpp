#include "storage/store/same_job.hpp"

#include <algorithm>
#include <set>

#include "base/core/text.hpp"
#include "storage/store/report_rows.hpp"

namespace jobwarden {
namespace {

using Records = std::vector<StoredRecord>;

/// Attempts that only touch are different jobs, unless they start together. `among` is SQL.
Records beside(SqlConnection& database, const Job& job, std::string_view among,
               std::optional<std::int64_t> most = std::nullopt) {
  auto rows = database.query(
      fmt::format("SELECT job_key, scheduled_key FROM job WHERE cluster = $1 AND job_id = $2"
                  " AND (start_ns = $3 OR (start_ns < $4 AND end_ns > $3)) AND {} ORDER BY job_key",
                  among),
      job.cluster, job.id, job.span.start, job.span.end);
  const std::set<std::string_view> nodes(job.nodes.begin(), job.nodes.end());
  Records records;
  for (StoredRecord record;
       std::ssize(records) != most && rows.next(record.key, record.scheduled_key);) {
    record.report = load_report(database, record.key);
    if (std::ranges::any_of(record.report.job.nodes,
                            [&](const auto& node) { return nodes.contains(node); }))
      records.push_back(record);
  }
  return records;
}

Records found_by(SqlConnection& database, const std::string& test, const auto&... values) {
  auto rows = database.query("SELECT job_key, scheduled_key FROM job WHERE " + test, values...);
  Records records(rows.count());
  for (StoredRecord& record : records) {
    rows.next(record.key, record.scheduled_key);
    record.report = load_report(database, record.key);
  }
  return records;
}

Records with_its_run(SqlConnection& database, const Job& job) {
  if (!job.run) return {};
  // A step's name comes again when its job's id is reused.
  return found_by(database,
                  "run = $1 AND cluster = $2 AND (job_id = $3 OR part_of = $3)"
                  " AND start_ns <= $5 AND end_ns >= $4",
                  job.run, job.cluster, job.part_of.value_or(job.id), job.span.start, job.span.end);
}

constexpr std::string_view kRunsAlone = "run IS NOT NULL AND scheduled_key IS NULL";

/// Whether the scheduler's record can stand for the run without hiding how that ended.
bool stands_for(const Job& scheduled, const Job& run) {
  return !scheduled.run && (scheduled.state == JobState::unknown || scheduled.state == run.state);
}

}  // namespace

Records records_of_run(SqlConnection& database, const Job& job) {
  if (auto own = with_its_run(database, job); !own.empty()) return own;
  Records scheduled = beside(database, job, "scheduled_key IS NOT NULL");
  if (scheduled.size() == 1 && stands_for(scheduled.front().report.job, job) &&
      beside(database, job, kRunsAlone, 1).empty())
    return scheduled;
  return {};
}

Records records_of_scheduled_job(SqlConnection& database, const Job& job,
                                 std::int64_t scheduled_key) {
  Records records = found_by(database, "scheduled_key = $1", scheduled_key);
  const bool has_a_run = !records.empty() && records.front().report.job.run;
  std::ranges::move(beside(database, job, "run IS NULL AND scheduled_key IS NULL"),
                    std::back_inserter(records));
  Records runs = beside(database, job, kRunsAlone, 2);
  if (!has_a_run && runs.size() == 1 && stands_for(job, runs.front().report.job))
    records.push_back(std::move(runs.front()));
  return records;
}

Records records_of_import(SqlConnection& database, const Job& job, Saving how) {
  if (auto own = with_its_run(database, job); !own.empty()) return own;
  Records records = beside(database, job, "(run IS NULL OR scheduled_key IS NOT NULL)");
  const bool are_runs = records.empty() && !job.run;
  if (are_runs) records = beside(database, job, kRunsAlone);
  if (records.size() < 2) return records;
  if (are_runs) {
    throw Failure(
        ErrorKind::refused,
        "{} runs have the id {} at that time; give --job-id one of those that `report` lists",
        records.size(), excerpt(job.id));
  }
  if (how == Saving::adding || std::ranges::any_of(records, &StoredRecord::is_measured)) {
    throw Failure(
        ErrorKind::refused,
        "{} records have the id {} at that time; choose one with --start and --end, or give "
        "--replace",
        records.size(), excerpt(job.id));
  }
  return records;
}

}  // namespace jobwarden
