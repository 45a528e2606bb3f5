#pragma once

#include "job/job_report.hpp"
#include "store/sql.hpp"
#include "store/store.hpp"

/// A report as rows of the store's tables. The caller holds the transaction.
namespace jobwarden {

/// `scheduled_key` is set if a scheduler gave the job's times.
void insert_report(SqlConnection& database, const JobReport& report,
                   std::optional<std::int64_t> scheduled_key);

JobReport load_report(SqlConnection& database, std::int64_t job_key,
                      Detail detail = Detail::with_plots);

}  // namespace jobwarden
