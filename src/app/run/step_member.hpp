#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "app/run/run_results.hpp"
#include "cluster/scheduler/environment.hpp"
#include "guard/supervisor/supervisor.hpp"

namespace jobwarden {

/// A run as one of the tasks of an `srun`.
class StepMember {
 public:
  /// Nothing if this run is not one of several, or cannot join the others, which it then says.
  static std::optional<StepMember> join(const RunDestinations& destinations,
                                        const RunAudience& audience);

  const Path& spool() const { return spool_; }
  Path folder() const { return spool_.parent_path(); }
  bool is_first() const { return task_.task == 0; }
  int tasks() const { return task_.tasks; }
  void take_part(Supervision& supervision) const;

  /// That of the whole step, if this task is the last to finish.
  std::optional<Aggregation> finish(const SupervisedRun& run, const Request& asked, int overflow,
                                    const AggregateOptions& options) const;

  /// Once the report is stored, tasks that were killed need no storing of their own.
  void forget_killed_tasks() const;

 private:
  StepMember(StepTask task, Path spool) : task_(std::move(task)), spool_(std::move(spool)) {}

  StepTask task_;
  Path spool_;
};

}  // namespace jobwarden
