#pragma once

#include <set>
#include <string>
#include <vector>

#include "node/process/process_info.hpp"

namespace jobwarden {

/// All processes below `root`, parents before their children.
std::vector<ProcessInfo> descendants(pid_t root);

/// The process below which a job's are: its keeper, or for an attached job its own first.
struct JobRoot {
  pid_t pid = 0;
  bool is_part = false;

  void serialize(auto& archive) { archive(pid, is_part); }
};

/// Parents before their children.
std::vector<ProcessInfo> processes_of(JobRoot root);

/// Signals each process below `root` once, parents first, so that no shell sees its child end and
/// moves on. For SIGSTOP and SIGKILL it looks again until no new process turns up.
void signal_descendants(pid_t root, int signal);

/// Whether a freeze is to stop it.
bool is_to_be_frozen(const ProcessInfo& process);

/// Stops those that are running, but for launchers whose rendezvous would take that for their
/// death.
void freeze_descendants(pid_t root);

/// Continues them children first, so that no parent finds a child stopped.
void continue_descendants(pid_t root, const std::set<ProcessId>& except);

/// Kills the processes that were started with this "NAME=value", which must be unique to one run.
/// The last resort when the tree has lost its root.
void kill_marked_processes(const std::string& marker);

}  // namespace jobwarden
