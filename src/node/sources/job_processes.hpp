#pragma once

#include <map>
#include <vector>

#include "base/core/time.hpp"
#include "base/os/kept_file.hpp"
#include "node/process/process_tree.hpp"

namespace jobwarden {

/// A job's processes, as they were at one moment.
class JobProcesses {
 public:
  explicit JobProcesses(JobRoot root) : root_(root) {}

  struct Process {
    ProcessInfo info;
    Duration cpu_time{};  ///< Its own, and that of the children that it has waited for.
  };
  struct Snapshot {
    Duration cpu_time{};             ///< Theirs, and that of all that were reaped.
    std::vector<Process> processes;  ///< Parents first.
    Duration rounding{};  ///< How far `cpu_time` may have fallen as reaped time became whole ticks.
  };
  Result<Snapshot> take_snapshot();

 private:
  std::optional<Process> read(pid_t pid);
  void look_for_new_processes();

  JobRoot root_;
  std::vector<Process> known_;
  std::map<pid_t, KeptFile> stat_files_;
  KeptFile newest_id_file_{"/proc/sys/kernel/ns_last_pid"};
  std::string newest_id_;
  int walks_since_a_birth_ = 0;
};

}  // namespace jobwarden
