#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "base/core/result.hpp"
#include "model/job/guard_history.hpp"
#include "model/job/job.hpp"

namespace jobwarden {

/// Who speaks of a job. Where two differ, the later in this list is believed.
enum class Witness : std::uint8_t { run, guess, node_hook, hook, scheduler_log };

/// What one witness knows of a job. Empty text is unknown.
struct JobNotice {
  Witness witness = Witness::hook;
  std::string cluster;
  std::string scheduler_id;  ///< What every witness calls it. For Slurm's 5_1, a plain number.
  std::string id;            ///< What people call it.
  std::optional<std::string> user;
  std::optional<std::string> project;
  std::optional<std::string> name;
  std::optional<std::string> command;
  std::string nodes;          ///< A host list.
  std::string cpus_per_node;  ///< In the order of the nodes, as "64(x3),16".
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<int> restarts;
  JobState state = JobState::unknown;
  std::optional<int> exit_code;

  std::string node;  ///< Where a node's hook or a run speaks from.
  std::optional<int> node_cpus;
  std::string node_gpus;          ///< "0,1", or "none".
  bool gpus_by_position = false;  ///< Those are positions in Slurm's list, not the GPUs' indices.

  std::string sluid;             ///< Slurm's other id for it, which may name its cgroup.
  std::optional<int> gpu_count;  ///< On all its nodes.

  GuardHistory guard;  ///< A run's totals so far, and some of its events.
  Fate fate;
  Tags tags;
  Request request;

  bool operator==(const JobNotice&) const = default;
};

/// Whether it is of one of Slurm's array tasks or components, and has only the id that people use.
inline bool lacks_raw_id(const JobNotice& notice) {
  const std::string& id = notice.scheduler_id;
  return id == notice.id && id.find_first_not_of("0123456789_+") == std::string::npos &&
         id.find_first_of("_+") != std::string::npos;
}

/// Refuses what would not fit the store.
Result<void> check_notice(const JobNotice& notice);

/// The history that the notices of one or more runs make up. Pauses at the same time count once.
GuardHistory join_guards(std::span<const JobNotice> runs);

}  // namespace jobwarden
