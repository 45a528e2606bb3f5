#pragma once

#include <string>
#include <vector>

#include "front/cli/settings.hpp"
#include "storage/store/job_filter.hpp"
#include "model/job/job_totals.hpp"

/// The options with which `jobs` and `usage` choose jobs.
namespace jobwarden {

/// Only --cluster, --start and --end, which every command that reads the store takes.
JobFilter job_scope_from(const Settings& settings);

JobFilter job_filter_from(const Settings& settings);

UsageKeys usage_keys_from(const Settings& settings);
Tariff tariff_from(const Settings& settings);

/// As it is typed: "kwh", "ipc", "flops.mean".
std::string figure_name(const JobFigure& figure);

/// Empty if it has none, or the catalogue does not know it.
std::string figure_unit(const JobFigure& figure, const Catalogue& catalogue);

}  // namespace jobwarden
