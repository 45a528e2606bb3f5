#pragma once

#include "storage/sql/sql.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

/// Store::save, in the caller's transaction. A worker gives the job's `scheduled_key`.
Saved save_report(SqlConnection& database, const JobReport& report,
                  std::optional<std::int64_t> scheduled_key, Saving how = Saving::measured);

}  // namespace jobwarden
