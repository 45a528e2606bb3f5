#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job/job_report.hpp"

/// What to ask the scheduler for next time, as lines of a job script. Only a job that ran from its
/// beginning to its end shows what it needs, so no other gets any.
namespace jobwarden {

/// Of its allocation, of which a run may have had only the end.
Duration time_used(const Job& job);

std::optional<std::string> memory_directive(const JobReport& report);
std::optional<std::string> time_directive(const Job& job);

/// Those of the two that there are.
std::vector<std::string> directives_for(const JobReport& report);

}  // namespace jobwarden
