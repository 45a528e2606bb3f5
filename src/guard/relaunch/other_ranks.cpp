#include "guard/relaunch/other_ranks.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/core/text.hpp"
#include "base/os/files.hpp"

namespace jobwarden {
namespace {

struct RankCounts {
  const char* in_all;
  const char* on_this_node;
};
// Of torchrun and its likes, Open MPI, and MPICH and Intel MPI.
constexpr auto kRankCounts =
    std::to_array<RankCounts>({{"WORLD_SIZE", "LOCAL_WORLD_SIZE"},
                               {"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                               {"PMI_SIZE", "MPI_LOCALNRANKS"}});

std::string value_in(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

/// torchrun takes "1:4" for an elastic job.
int most_of(std::string_view range) {
  return parse_number<int>(split(range, ':').back()).value_or(0);
}

int count_in(const Environment& environment, const std::string& name) {
  return most_of(value_in(environment, name));
}

/// How many nodes it asks for; 0 if it does not say.
int nodes_in(const Arguments& command) {
  constexpr auto kOptions = std::to_array<std::string_view>(
      {"--nnodes", "--num_machines", "--num-machines", "--num_nodes", "--num-nodes"});
  for (std::size_t at = 0; at < command.size(); ++at) {
    const auto sides = split(command[at], '=');
    if (std::ranges::count(kOptions, sides.front()) == 0) continue;
    return most_of(sides.size() == 1 && at + 1 < command.size() ? command[at + 1] : sides.back());
  }
  return 0;
}

int allocated_nodes_in(const Environment& environment) {
  for (const char* name : {"PET_NNODES", "SLURM_STEP_NUM_NODES", "SLURM_JOB_NUM_NODES",
                           "SLURM_NNODES", "OMPI_MCA_orte_num_nodes", "PBS_NUM_NODES"}) {
    if (const int nodes = count_in(environment, name); nodes > 0) return nodes;
  }
  const std::string listed = read_start_of_file(value_in(environment, "PBS_NODEFILE"), 1U << 20U);
  const auto hosts = words(listed);
  return static_cast<int>(std::set(hosts.begin(), hosts.end()).size());
}

/// Whether the guard itself was started as one of several tasks.
bool is_one_of_several(const Environment& environment) {
  // With --pty, only the first task has the shell. A batch script has SLURM_NTASKS, but no step.
  const bool in_step =
      environment.contains("SLURM_STEP_ID") || count_in(environment, "SLURM_PROCID") > 0;
  const int tasks = environment.contains("SLURM_STEP_NUM_TASKS") || !in_step
                        ? count_in(environment, "SLURM_STEP_NUM_TASKS")
                        : count_in(environment, "SLURM_NTASKS");
  return (tasks > 1 && !environment.contains("SLURM_PTY_PORT")) ||
         count_in(environment, "NODE_RANK") > 0 ||
         std::ranges::any_of(kRankCounts, [&](const RankCounts& names) {
           return count_in(environment, names.in_all) > 1;
         });
}

}  // namespace

bool has_other_ranks(const Arguments& command, const Environment& environment) {
  const int nodes = nodes_in(command);
  return is_one_of_several(environment) ||
         (nodes > 0 ? nodes : allocated_nodes_in(environment)) > 1;
}

bool has_other_ranks(const std::vector<Lineage>& trainers) {
  return std::ranges::any_of(trainers, [&](const Lineage& trainer) {
    const auto has_more_than_here = [&](const RankCounts& names) {
      return count_in(trainer.environment, names.in_all) >
             std::max<int>(count_in(trainer.environment, names.on_this_node),
                           static_cast<int>(trainers.size()));
    };
    return std::ranges::any_of(kRankCounts, has_more_than_here) ||
           count_in(trainer.environment, "CROSS_SIZE") > 1 ||
           std::ranges::any_of(trainer.processes,
                               [](const auto& process) { return nodes_in(process.argv) > 1; });
  });
}

Duration patience_of_ranks(const Environment& environment) {
  constexpr int kStoreTimeout = 300;
  const int heartbeat = count_in(environment, "TORCH_NCCL_HEARTBEAT_TIMEOUT_SEC");
  return std::chrono::seconds(heartbeat > 0 ? std::min(heartbeat, kStoreTimeout) : kStoreTimeout);
}

}  // namespace jobwarden
