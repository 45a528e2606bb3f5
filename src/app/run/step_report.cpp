#include "app/run/step_report.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include "app/run/step_folder.hpp"
#include "app/run/task_merge.hpp"
#include "base/core/text.hpp"
#include "model/spool/held_gpus.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_replay.hpp"

namespace jobwarden {
namespace {

std::string records_of_task(const Path& spool) {
  return read_file(spool).value_or("") + read_file(outcome_of_task(spool)).value_or("");
}

/// When one rank dies, the others fail for the lack of it.
bool names_first_cause(const JobNotice& task) {
  const auto& cause = task.fate.cause;
  if (!cause || (cause->kind == CauseKind::signal && task.exit_code == 128 + SIGKILL)) return false;
  const std::string text = cause->full_text();
  return std::ranges::none_of(
      std::array{"by peer", "gloo", "NCCL", "DistNetworkError", "DistBackendError"},
      [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

/// The task that decides how the step ended is the greatest.
auto gravity(const JobNotice& task) {
  // Tasks that were cancelled or killed may only have followed one that failed.
  return std::tuple(task.state == JobState::running, is_ended_by_guard(task.state),
                    task.state == JobState::failed, task.state == JobState::interrupted,
                    task.state == JobState::cancelled, task.state == JobState::timeout,
                    names_first_cause(task), task.exit_code);
}

/// Whether the task that sampled the node was there for as long as any other.
bool was_watched(std::span<const TaskSamples> tasks, Duration slack) {
  const auto lead = std::ranges::find_if(
      tasks, [](const TaskSamples& task) { return task.samples.gauges.contains("mem_free"); });
  return lead != tasks.end() && std::ranges::all_of(tasks, [&](const TaskSamples& task) {
           return task.span.length() - task.span.overlap(lead->span) <= slack;
         });
}

/// A first pass over the tasks, for what the aggregation has to know beforehand.
class StepSurvey {
 public:
  void add(const Path& spool) {
    std::optional<JobNotice> outcome;
    HeldGpus gpus;
    const Recording recording =
        replay_spool(records_of_task(spool), [&](const SpoolRecord& record) {
          if (const auto* notice = std::get_if<JobNotice>(&record)) outcome = *notice;
          gpus.look_at(record);
        });
    if (!recording.job) return;
    gpus.add_to(gpu_uuids_);
    if (!job_) job_ = recording.job;
    spools_[node_of_task(spool)].push_back(spool);
    take_facts(recording.samples);
    if (outcome) {
      tasks_.push_back(*outcome);
      return;
    }
    const UnfinishedRun run = unfinished_run(spool).value_or(UnfinishedRun{});
    tasks_.push_back({.start = recording.job->span.start,
                      .end = recording.job->span.end,
                      .state = run.alive ? JobState::running : JobState::interrupted,
                      .node = node_of_task(spool),
                      .guard = run.guard,
                      .fate = run.fate});
    if (!run.alive) killed_.push_back(spool.stem());
  }

  Aggregation finish(AggregateOptions options, std::optional<Span> stretch) && {
    options.guard = join_guards(tasks_);
    Job job = whole_job();
    job.span = stretch.value_or(job.span);
    if (!killed_.empty()) {
      facts_.warnings.push_back("these tasks were killed, and count until their last readings: " +
                                name_some(killed_));
    }
    Aggregator aggregator(facts_, job, options);
    for (const auto& [node, spools] : spools_) aggregator.add(node, read_node(spools));
    if (!unwatched_.empty()) {
      facts_.warnings.push_back(
          "node-wide metrics lack the time that tasks ran without their node's first, on " +
          name_some(unwatched_));
    }
    Aggregation step = std::move(aggregator).finish();
    step.figures.allocation.gpu_uuids = gpu_uuids_;
    return step;
  }

 private:
  void take_facts(const InputFacts& task) {
    for (const auto& warning : task.warnings) warn_once(facts_, warning);
    facts_.missing.insert(task.missing.begin(), task.missing.end());
    facts_.step = std::max(facts_.step, task.step);
  }

  Job whole_job() const {
    if (!job_) throw Failure("no task has left any readings");
    Job job = *job_;
    job.nodes.clear();
    for (const auto& [node, spools] : spools_) job.nodes.push_back(node);
    for (const JobNotice& task : tasks_) {
      job.span.start = std::min(job.span.start, task.start.value_or(job.span.start));
      job.span.end = std::max(job.span.end, task.end.value_or(job.span.end));
    }
    const JobNotice& gravest = *std::ranges::max_element(tasks_, {}, gravity);
    job.state = gravest.state;
    job.exit_code = gravest.exit_code;
    for (const JobNotice& task : tasks_) {
      job.fate.fill_in(task.fate);
      // That of the task which asked the scheduler.
      if (task.request.submitted) job.request = task.request;
    }
    job.fate.cause = gravest.fate.cause;
    // In a sweep, the others' checkpoints say nothing of what this one has lost.
    if (job.state == JobState::failed) job.fate.last_checkpoint = gravest.fate.last_checkpoint;
    return job;
  }

  NodeSamples read_node(const std::vector<Path>& spools) {
    std::vector<TaskSamples> tasks;
    std::uint64_t node_cpus = 0;
    Duration widest_step = facts_.step;
    for (const Path& spool : spools) {
      TaskSamples task;
      Recording recording = replay_spool(records_of_task(spool), [&](const SpoolRecord& record) {
        if (const auto* share = std::get_if<NodeShare>(&record)) node_cpus = share->node_cpus;
        if (const auto* own = std::get_if<TaskResources>(&record)) {
          task.cpus.insert(own->cpus.begin(), own->cpus.end());
          task.gpu_uuids.insert(own->gpus.begin(), own->gpus.end());
        }
      });
      if (!recording.job || recording.samples.nodes.empty()) continue;
      task.span = recording.job->span;
      task.steps = recording.steps;
      for (const auto& [since, step] : task.steps) widest_step = std::max(widest_step, step);
      task.samples = std::move(recording.samples.nodes.begin()->second);
      tasks.push_back(std::move(task));
    }
    if (tasks.empty() || facts_.step == Duration::zero()) return {};
    if (!was_watched(tasks, 2 * widest_step + std::chrono::seconds(1)))
      unwatched_.push_back(node_of_task(spools.front()));
    NodeSamples node = merge_tasks(tasks, facts_.step);
    apply_share({static_cast<std::uint64_t>(node.cpus), node_cpus}, node, facts_);
    return node;
  }

  std::optional<Job> job_;
  InputFacts facts_;
  ByName<std::vector<Path>> spools_;
  std::vector<JobNotice> tasks_;
  std::vector<std::string> gpu_uuids_;
  std::vector<std::string> killed_;
  std::vector<std::string> unwatched_;
};

}  // namespace

Aggregation aggregate_step(const Path& step, const AggregateOptions& options,
                           std::optional<Span> stretch) {
  StepSurvey survey;
  for (const Path& spool : task_spools(step)) survey.add(spool);
  Aggregation whole = std::move(survey).finish(options, stretch);
  whole.figures.job.run = run_named_after(step);
  return whole;
}

}  // namespace jobwarden
