#pragma once

#include <span>

#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

/// Choosing and sorting jobs without reading them all. The caller holds the transaction.
namespace jobwarden {

std::vector<FoundJob> search_jobs(SqlConnection& database, const JobFilter& filter);

std::map<std::int64_t, JobRow> load_job_rows(SqlConnection& database, JobKeys keys,
                                             std::span<const JobFigure> figures);

}  // namespace jobwarden
