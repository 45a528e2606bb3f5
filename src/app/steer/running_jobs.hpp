#pragma once

#include "model/spool/live_folder.hpp"

namespace jobwarden {

struct RunningTask {
  LiveFolder folder;
  RunStatus status;
};

/// One `run`, or the tasks of one `srun`.
struct RunningJob {
  std::vector<RunningTask> tasks;

  const Job& job() const { return tasks.front().status.job; }
};

/// Those whose spools are in that folder, the newest first. With `name`, only those that have it
/// as their id, run or name, or for "last" the newest. Throws Failure if that is none, or the
/// name is that of several jobs.
std::vector<RunningJob> running_jobs(const Path& spool_folder,
                                     const std::optional<std::string>& name);

/// False also if its run was killed.
bool is_running(const LiveFolder& folder);

/// For an errand.
std::string new_errand_name();

}  // namespace jobwarden
