#pragma once

#include "front/cli/commands.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// The job of this run, from the options and what the scheduler says. It has no times yet.
Job identify_job(const Settings& settings, const JobNotice& scheduled, const Operands& command);

/// Throws Failure if a label is more than the indexes of a PostgreSQL store take.
void check_labels_fit(const Job& job);

}  // namespace jobwarden
