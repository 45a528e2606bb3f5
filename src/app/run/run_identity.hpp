#pragma once

#include "app/run/run_request.hpp"
#include "model/job/job_notice.hpp"

namespace jobwarden {

/// The job of this run, from the options and what the scheduler says. It has no times yet.
Job identify_job(const RunLabels& labels, const JobNotice& scheduled,
                 const std::vector<std::string>& command);

/// Throws Failure if a label is more than the indexes of a PostgreSQL store take.
void check_labels_fit(const Job& job);

}  // namespace jobwarden
