#pragma once

#include "app/run/run_request.hpp"

namespace jobwarden {

/// Guards and measures the job, then shows and stores its report. Returns its exit code. Throws
/// Failure only before the launch.
int run_job(const RunRequest& request, const RunAudience& audience);

}  // namespace jobwarden
