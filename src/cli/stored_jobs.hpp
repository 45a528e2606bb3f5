#pragma once

#include <vector>

#include "cli/settings.hpp"
#include "store/store.hpp"

namespace jobwarden {

/// The stored jobs that pass `filter` and the options --cluster, --start and --end. Creates no
/// store.
std::vector<JobReport> find_stored_jobs(const Settings& settings, JobFilter filter);

}  // namespace jobwarden
