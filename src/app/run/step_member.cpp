#include "app/run/step_member.hpp"

#include <unistd.h>

#include "app/run/step_folder.hpp"
#include "app/run/step_report.hpp"
#include "base/os/background.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_format.hpp"

namespace jobwarden {

std::optional<StepMember> StepMember::join(const RunDestinations& destinations,
                                           const RunAudience& audience) {
  const auto task = step_task_from_environment();
  if (!task || !destinations.store) return std::nullopt;
  auto joining = in_background([folder = destinations.store->spool_folder(), task = *task] {
    return or_throw(join_step(folder, task, this_node()));
  });
  const auto spool = result_within(joining, kFilePatience);
  if (spool) return StepMember(*task, *spool);
  audience.say("warning: this task is measured apart from the others: " + spool.error().message);
  return std::nullopt;
}

void StepMember::take_part(Supervision& supervision) const {
  supervision.role = task_.first_on_node ? probe::Role::lead : probe::Role::peer;
  supervision.peer_folder = folder();
  if (!task_.first_on_node) return;
  supervision.sample_until = [spool = spool_, tasks = task_.tasks_on_node] {
    return in_background([spool, tasks] { await_peers(spool, tasks); });
  };
}

std::optional<Aggregation> StepMember::finish(const SupervisedRun& run, const Request& asked,
                                              int overflow, const AggregateOptions& options) const {
  ::lseek(overflow, 0, SEEK_SET);
  std::string records = read_all(overflow).value_or("");
  for (const std::string& warning : run.warnings) records += encode(Note{warning});
  records += encode(JobNotice{.witness = Witness::run,
                              .start = run.span.start,
                              .end = run.span.end,
                              .state = run.outcome.state,
                              .exit_code = run.outcome.exit_code,
                              .node = this_node(),
                              .guard = run.guard,
                              .fate = run.fate,
                              .request = asked});
  auto leaving = in_background([spool = spool_, tasks = task_.tasks, records] {
    or_throw(leave_outcome(spool, records));
    return claim_report(spool, tasks);
  });
  if (!or_throw(result_within(leaving, 3 * kFilePatience))) return std::nullopt;
  Aggregation step = aggregate_step(spool_.parent_path(), options);
  if (const auto seen = std::ssize(task_spools(spool_.parent_path())); seen < task_.tasks) {
    step.figures.warnings.push_back(
        fmt::format("only {} of srun's {} tasks were measured: the others ran no jobwarden, or do "
                    "not share the store's folder",
                    seen, task_.tasks));
  }
  return step;
}

void StepMember::forget_killed_tasks() const {
  for (const UnfinishedRun& run : unfinished_runs(spool_.parent_path())) {
    if (!run.alive) remove_journal(run.spool);
  }
}

}  // namespace jobwarden
