#pragma once

#include <string>
#include <vector>

#include "app/query/job_choices.hpp"
#include "front/cli/settings.hpp"

/// The options with which `jobs` and `usage` choose jobs.
namespace jobwarden {

/// Only --cluster, --start and --end, which every command that reads the store takes.
JobFilter job_scope_from(const Settings& settings);

JobFilter job_filter_from(const Settings& settings);

UsageKeys usage_keys_from(const Settings& settings);
Tariff tariff_from(const Settings& settings);

}  // namespace jobwarden
