#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/os/environment.hpp"
#include "node/process/trainers.hpp"

namespace jobwarden {

/// A trainer and the processes above it, as they are now.
struct Lineage {
  struct Process {
    pid_t pid = 0;
    std::vector<std::string> argv;
    std::string executable;  ///< Its whole path.
    std::string folder;
    bool forked_without_exec = false;
    void serialize(auto& archive) { archive(pid, argv, executable, folder, forked_without_exec); }
  };

  std::vector<Process> processes;  ///< From the top down to the trainer.
  Environment environment;         ///< The trainer's, as it was started.
  /// It has the handlers with which Lightning asks Slurm for a requeue.
  bool may_requeue = false;

  /// The files that it has open.
  std::vector<std::string> writing;
  std::vector<std::string> appending;

  void serialize(auto& archive) {
    archive(processes, environment, may_requeue, writing, appending);
  }
};

/// As it was started.
Environment environment_of(pid_t pid);

std::vector<Lineage> trace_trainers(const std::vector<JobProcess>& job,
                                    const std::set<ProcessId>& trainers);

}  // namespace jobwarden
