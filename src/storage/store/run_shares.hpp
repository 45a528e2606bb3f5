#pragma once

#include "model/job/job.hpp"
#include "storage/sql/sql.hpp"

namespace jobwarden {

/// Runs that no scheduler keeps apart each measure the whole node or GPU. For the totals, this
/// divides those among the runs that had them at the same time as the job that was just stored.
/// A run whose scheduler's job is stored too counts as part of that, and not by itself.
void share_among_runs(SqlConnection& database, const Job& stored, bool is_schedulers);

}  // namespace jobwarden
