#pragma once

#include "model/job/job_notice.hpp"

namespace jobwarden {

/// What Slurm's or PBS's variables say of the job that this process is in, or is a hook of. It has
/// no times, and no id outside a job.
JobNotice notice_from_environment();

/// The scheduler's name for this node, else the short host name.
std::string this_node();

/// Of the allocation that this process is in; 1 outside any.
int allocated_nodes();

/// This process as one of several that one `srun` started.
struct StepTask {
  std::string
      step;  ///< The same for all of them, and for no other at the time. Fit for a file name.
  int task = 0;
  int tasks = 0;
  bool first_on_node = false;
  std::size_t tasks_on_node = 1;
};

std::optional<StepTask> step_task_from_environment();

}  // namespace jobwarden
