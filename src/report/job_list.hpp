#pragma once

#include <span>
#include <string>

#include "job/job_totals.hpp"

namespace jobwarden {

/// `figures` has a heading for each of the rows' figures.
std::string job_list_text(std::span<const JobRow> jobs, const std::vector<std::string>& figures);
std::string job_list_csv(std::span<const JobRow> jobs, const std::vector<std::string>& figures);

}  // namespace jobwarden
