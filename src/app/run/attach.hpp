#pragma once

#include "app/run/run_request.hpp"

namespace jobwarden {

/// Guards and measures a process tree that is running already, then shows and stores its report.
/// Of the guard's options, only those that say when to freeze count. Throws Failure if the tree
/// cannot be guarded.
int attach_job(pid_t pid, RunRequest request, const RunAudience& audience);

}  // namespace jobwarden
