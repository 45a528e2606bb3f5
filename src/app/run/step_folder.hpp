#pragma once

#include <vector>

#include "base/os/files.hpp"
#include "cluster/scheduler/environment.hpp"

/// The tasks of one `srun` meet in a folder on the shared file system. Each keeps its spool and
/// journal there and leaves its outcome, and the last to finish reports for all. Any call can hang.
namespace jobwarden {

/// Creates the task's spool. A task's second run joins the other tasks' second runs.
Result<Path> join_step(const Path& spool_folder, const StepTask& task, const std::string& node);

/// Returns when no other task on that spool's node is being sampled. Waits a little for those that
/// have not begun.
void await_peers(const Path& spool, std::size_t tasks_on_node);

/// Adds the task's last records, and so marks it as finished.
Result<void> leave_outcome(const Path& spool, std::string_view records);

/// Whether it falls to this finished task to report. Waits a little for tasks that never began.
bool claim_report(const Path& spool, int tasks);

/// The spools in a step's folder.
std::vector<Path> task_spools(const Path& step);

/// A Job::run that follows from the name alone, so that all tasks of a step get the same.
std::string run_named_after(const Path& file);

std::string node_of_task(const Path& spool);
Path outcome_of_task(Path spool);

}  // namespace jobwarden
