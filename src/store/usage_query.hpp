#pragma once

#include "job/job_totals.hpp"
#include "store/job_filter.hpp"
#include "store/sql.hpp"

namespace jobwarden {

/// Store::usage. The caller holds the transaction.
Usage total_usage(SqlConnection& database, const JobFilter& filter, UsageKey by);

}  // namespace jobwarden
