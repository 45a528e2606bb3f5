#pragma once

#include "base/core/log.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

/// Puts a line of the job's figures in the AdminComment of Slurm's accounting. Does nothing for a
/// job that Slurm does not have under this id any more, or whose comment is another program's. An
/// error if it is too early. Throws Failure.
Result<void> write_admin_comment(const JobReport& report, const std::string& scheduler_id,
                                 const Log& log);

}  // namespace jobwarden
