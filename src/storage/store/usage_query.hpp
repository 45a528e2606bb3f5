#pragma once

#include "base/calendar/time_zone.hpp"
#include "model/job/job_totals.hpp"
#include "storage/sql/sql.hpp"
#include "storage/store/job_filter.hpp"

namespace jobwarden {

/// Store::usage. The caller holds the transaction.
Usage total_usage(SqlConnection& database, const JobFilter& filter, const UsageKeys& by,
                  const TimeZone& zone);

}  // namespace jobwarden
