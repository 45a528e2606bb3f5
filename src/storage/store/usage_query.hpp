#pragma once

#include "model/job/job_totals.hpp"
#include "storage/sql/sql.hpp"
#include "storage/store/job_filter.hpp"

namespace jobwarden {

/// Store::usage. The caller holds the transaction.
Usage total_usage(SqlConnection& database, const JobFilter& filter, UsageKey by);

}  // namespace jobwarden
