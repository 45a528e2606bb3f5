#include "cluster/scheduler/environment.hpp"

#include <unistd.h>

#include <set>

#include "base/core/stable_hash.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "cluster/scheduler/job_request.hpp"
#include "cluster/scheduler/outcome.hpp"

namespace jobwarden {
namespace {

std::string text_of(const char* name) { return variable(name).value_or(""); }
std::optional<int> number_of(const char* name) { return parse_number<int>(text_of(name)); }

/// Hooks on nodes are not told.
std::string slurm_id_for_people() {
  const auto joined = [](const char* whole, char mark, const char* part) {
    return variable(whole) && variable(part) ? text_of(whole) + mark + text_of(part) : "";
  };
  const std::string in_array = joined("SLURM_ARRAY_JOB_ID", '_', "SLURM_ARRAY_TASK_ID");
  return in_array.empty() ? joined("SLURM_HET_JOB_ID", '+', "SLURM_HET_JOB_OFFSET") : in_array;
}

}  // namespace

JobNotice notice_from_environment() {
  if (!variable("SLURM_JOB_ID")) {
    return {.scheduler_id = text_of("PBS_JOBID"),
            .project = variable("PBS_ACCOUNT"),
            .name = variable("PBS_JOBNAME"),
            .request = request_in_environment()};
  }
  JobNotice notice{.cluster = text_of("SLURM_CLUSTER_NAME"),
                   .scheduler_id = text_of("SLURM_JOB_ID"),
                   .id = slurm_id_for_people(),
                   .user = variable("SLURM_JOB_USER"),
                   .project = variable("SLURM_JOB_ACCOUNT"),
                   .name = variable("SLURM_JOB_NAME"),
                   .nodes = variable("SLURM_JOB_NODELIST").value_or(text_of("SLURM_NODELIST")),
                   .cpus_per_node = text_of("SLURM_JOB_CPUS_PER_NODE"),
                   .restarts = number_of("SLURM_JOB_RESTART_COUNT"),
                   .node = text_of("SLURMD_NODENAME"),
                   .node_gpus = text_of("SLURM_JOB_GPUS"),
                   .gpus_by_position = true,
                   .sluid = text_of("SLURM_JOB_SLUID"),
                   .request = request_in_environment()};
  if (notice.project == "(null)") notice.project.reset();
  // A hook sees 0 also for a job that was cancelled or ran out of time.
  if (const int code = slurm_exit_code(text_of("SLURM_JOB_EXIT_CODE2")).value_or(0); code != 0)
    set_outcome(code, notice);
  if (text_of("SLURM_JOB_EXIT_CODE2") == kSlurmOutOfMemory) {
    notice.exit_code.reset();
    notice.fate.cause = plain_cause(CauseKind::out_of_memory);
  }
  return notice;
}

std::string this_node() { return variable("SLURMD_NODENAME").value_or(short_host_name()); }

int allocated_nodes() {
  if (const auto nodes = number_of("SLURM_STEP_NUM_NODES")) return *nodes;
  if (const auto nodes = number_of("SLURM_JOB_NUM_NODES")) return *nodes;
  const std::string listed = read_file(text_of("PBS_NODEFILE")).value_or("");
  const auto names = words(listed);
  return std::max(1, static_cast<int>(std::set(names.begin(), names.end()).size()));
}

std::optional<StepTask> step_task_from_environment() {
  const auto job = number_of("SLURM_JOB_ID");
  const auto step = number_of("SLURM_STEP_ID");
  const auto task = number_of("SLURM_PROCID");
  const int tasks = number_of("SLURM_STEP_NUM_TASKS").value_or(1);
  if (!job || !step || !task || tasks < 2) return std::nullopt;
  // With --pty, only the first task has the shell. What is started from there inherits the port.
  if (variable("SLURM_PTY_PORT") && task == 0 && ::isatty(STDIN_FILENO) != 0) return std::nullopt;
  // Not srun's port, which differs between the components of `srun A : B`.
  StableHash origin;
  for (const char* name :
       {"SLURM_CLUSTER_NAME", "SLURM_LAUNCH_NODE_IPADDR", "SLURM_STEP_NUM_TASKS"})
    origin.add(text_of(name));
  return StepTask{
      fmt::format("{}.{}-{}-{:08x}", *job, *step, number_of("SLURM_RESTART_COUNT").value_or(0),
                  static_cast<std::uint32_t>(origin.value())),
      *task, tasks, number_of("SLURM_LOCALID") == 0, split(text_of("SLURM_GTIDS"), ',').size()};
}

}  // namespace jobwarden
