#pragma once

#include "model/job/fate.hpp"
#include "model/job/request.hpp"

/// Questions to the scheduler about the job that this process is in. Each runs one of its commands,
/// and can take seconds.
namespace jobwarden {

bool is_in_slurm_job();
bool is_in_scheduled_job();

/// What the job's variables said at its start. This asks nobody.
std::optional<Time> end_in_environment();

/// Nothing if the job has no limit.
Result<std::optional<Time>> ask_for_end();

/// All that the job asked for, of which its variables have only a part.
Result<Request> ask_for_request();

/// Why Slurm is ending the job, if it is.
struct SlurmsWord {
  std::optional<JobCause> cause;
  bool is_cancelled = false;
  bool is_requeued = false;
};
Result<SlurmsWord> ask_slurm_why();

/// Slurm then ends the job, and this process with it.
Result<void> requeue_job();

/// From the output of `qstat -f`.
Result<std::optional<Time>> end_in_qstat(std::string_view text);

}  // namespace jobwarden
