#pragma once

#include "app/run/run_request.hpp"
#include "base/os/signal_inbox.hpp"
#include "guard/supervisor/supervisor.hpp"

/// The end of a run inside a scheduler's job: why it came, and the job's next attempt.
namespace jobwarden {

/// A time limit, a pre-emption and `scancel` all arrive as SIGTERM, so this asks which it was.
/// Returns whether the job is to be requeued.
bool settle_with_scheduler(SupervisedRun& run, const GuardOptions& options,
                           std::optional<Time> known_end, const RunAudience& audience);

/// A batch script can have several runs, and an attempt has made progress if any of them has.
/// They tell each other through the spool folder.
void share_progress(SupervisedRun& run, const Job& job, const Path& spool_folder);

/// Requeueing ends every task, so it falls to the one that stores the step's report.
class Requeue {
 public:
  /// To be made before this task leaves its outcome in the step's folder.
  Requeue(bool wanted, const std::optional<Path>& step);

  /// Returns when Slurm ends this process, since a batch script would else go on to its next line.
  void carry_out(bool is_last, const SignalInbox& signals, const RunAudience& audience) const;

 private:
  bool is_noted() const;

  bool wanted_;
  std::optional<Path> note_;
};

}  // namespace jobwarden
