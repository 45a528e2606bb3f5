#pragma once

#include "model/job/job_report.hpp"
#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

/// A report as rows of the store's tables. The caller holds the transaction.
namespace jobwarden {

/// `scheduled_key` is set if a scheduler gave the job's times. A record that takes the place of
/// another has its `old_key`, so that a list which is being read still finds it.
void insert_report(SqlConnection& database, const JobReport& report,
                   std::optional<std::int64_t> scheduled_key, std::optional<std::int64_t> old_key);

/// Those that are still there.
std::map<std::int64_t, JobReport> load_reports(SqlConnection& database,
                                               std::span<const std::int64_t> keys, Detail detail);

JobReport load_report(SqlConnection& database, std::int64_t job_key,
                      Detail detail = Detail::with_plots);

}  // namespace jobwarden
