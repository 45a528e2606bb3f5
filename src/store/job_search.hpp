#pragma once

#include <span>

#include "job/job_totals.hpp"
#include "store/job_filter.hpp"
#include "store/sql.hpp"

/// Choosing and sorting jobs without reading them all. The caller holds the transaction.
namespace jobwarden {

std::vector<std::int64_t> find_job_keys(SqlConnection& database, const JobFilter& filter);

std::vector<JobRow> list_jobs(SqlConnection& database, const JobFilter& filter,
                              std::span<const JobFigure> figures);

}  // namespace jobwarden
