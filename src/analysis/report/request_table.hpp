#pragma once

#include <string>
#include <vector>

#include "analysis/report/layout.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

/// A row of headings, and one for each resource that the job asked for. Empty if none is known.
std::vector<TableRow> request_against_use(const JobReport& report);

/// What introduces the lines for the job's script.
std::string directives_in_words(const Job& job);

}  // namespace jobwarden
