#include "storage/store/save_report.hpp"

#include <algorithm>

#include "base/core/text.hpp"
#include "model/job/joined_reports.hpp"
#include "storage/store/report_rows.hpp"
#include "storage/store/run_shares.hpp"
#include "storage/store/same_job.hpp"

namespace jobwarden {
namespace {

bool has_all_metrics_of(const JobReport& report, const JobReport& other) {
  return std::ranges::all_of(other.metrics, [&](const MetricSummary& metric) {
    return report.metric(metric.name) != nullptr;
  });
}

/// A log of other cards than the job's would leave its hours and its energy at odds.
void require_same_gpus(const JobReport& stored, const JobReport& imported) {
  for (const MetricSummary& metric : imported.metrics) {
    const MetricSummary* old = stored.metric(metric.name);
    if (old == nullptr || old->scope != Scope::gpu || old->series == metric.series) continue;
    throw Failure(ErrorKind::refused,
                  "job {} has {} of {}, and the files have it of {}; give the readings of just the "
                  "job's cards",
                  excerpt(stored.job.id), metric.name, counted(old->series, "GPU"), metric.series);
  }
}

JobReport extended_by(const StoredRecord& record, const JobReport& imported, Saving how) {
  JobReport stored = record.report;
  const auto changed = metrics_in_conflict(stored, imported);
  if (how == Saving::adding && !changed.empty()) {
    throw Failure(
        ErrorKind::refused,
        "job {} has other figures for {} in the store; give --replace to lose those, or another "
        "--job-id",
        excerpt(stored.job.id), name_some(changed));
  }
  // Then no figure is lost, and the labels and findings may be newer.
  if (!record.is_measured() && has_all_metrics_of(imported, stored))
    return combine(imported, stored);
  if (stored.job.span != imported.job.span || stored.job.nodes != imported.job.nodes) {
    throw Failure(
        ErrorKind::refused,
        "job {} has figures from {} to {} on {} in the store, and these are not of just that; "
        "give {}another --job-id",
        excerpt(stored.job.id), format_utc(stored.job.span.start), format_utc(stored.job.span.end),
        name_some(stored.job.nodes), record.is_measured() ? "" : "--replace to lose those, or ");
  }
  if (how == Saving::replacing) {
    require_same_gpus(stored, imported);
    // As a run's own spool has.
    if (!record.scheduled_key && has_all_metrics_of(imported, stored))
      return combine(imported, stored);
    remove_figures(stored, imported);
    if (!changed.empty() && !stored.findings.empty())
      stored.warnings.push_back("the findings were made before an import replaced " +
                                name_some(changed));
  }
  JobReport report = combine(stored, imported);
  add_figures(report, imported);
  return report;
}

/// A worker's new report, with what imports had added to the earlier one.
JobReport renewed(const JobReport& measured, const StoredRecord& record) {
  JobReport report = combine(measured, record.report);
  // Its figures are of a shorter time.
  if (record.scheduled_key && record.report.job.state == JobState::running) return report;
  JobReport earlier = record.report;
  if (record.scheduled_key) {
    earlier.warnings.clear();
    std::erase_if(earlier.metrics, [&](const MetricSummary& metric) {
      return measured.unavailable.contains(metric.name);
    });
  }
  if (!earlier.job.run || record.scheduled_key) add_figures(report, earlier);
  return report;
}

JobReport merged_with(const StoredRecord& record, const JobReport& report, Saving how) {
  if (how == Saving::adding || (how == Saving::replacing && record.is_measured()))
    return extended_by(record, report, how);
  return record.scheduled_key ? combine(record.report, report) : combine(report, record.report);
}

}  // namespace

Saved save_report(SqlConnection& database, const JobReport& report,
                  std::optional<std::int64_t> scheduled_key, Saving how) {
  const Job& job = report.job;
  database.lock("job " + job.id);
  const bool from_scheduler = scheduled_key.has_value();
  const auto records = from_scheduler ? records_of_scheduled_job(database, job, *scheduled_key)
                       : how == Saving::measured ? records_of_run(database, job)
                                                 : records_of_import(database, job, how);
  JobReport merged = report;
  std::optional<std::int64_t> key;
  for (const StoredRecord& record : records) {
    merged = from_scheduler ? renewed(merged, record) : merged_with(record, merged, how);
    if (!scheduled_key) scheduled_key = record.scheduled_key;
    if (!key) key = record.key;
  }
  if (records.size() == 1 && records.front().report == merged &&
      records.front().scheduled_key == scheduled_key)
    return Saved::unchanged;
  for (const StoredRecord& record : records)
    database.query("DELETE FROM job WHERE job_key = $1", record.key);
  insert_report(database, merged, scheduled_key, key);
  if (merged.job.run || scheduled_key)
    share_among_runs(database, merged.job, scheduled_key.has_value());
  if (records.empty()) return Saved::added;
  return how == Saving::adding ? Saved::extended : Saved::replaced;
}

}  // namespace jobwarden
