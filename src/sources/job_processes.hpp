#pragma once

#include <map>
#include <vector>

#include "os/kept_file.hpp"
#include "process/process_info.hpp"

namespace jobwarden {

/// The processes below the keeper, as they were at one moment.
class JobProcesses {
 public:
  explicit JobProcesses(pid_t keeper) : keeper_(keeper) {}

  struct Snapshot {
    std::uint64_t cpu_ticks = 0;  ///< Theirs, and that of all that were reaped.
    std::vector<ProcessInfo> processes;
  };
  Result<Snapshot> take_snapshot();

 private:
  std::optional<ProcessInfo> read(pid_t pid);
  std::optional<Snapshot> read_known();
  Result<Snapshot> walk();

  pid_t keeper_;
  std::uint64_t reaped_by_keeper_ = 0;
  std::vector<ProcessId> known_;  // Parents first.
  std::map<pid_t, KeptFile> stat_files_;
  KeptFile newest_id_file_{"/proc/sys/kernel/ns_last_pid"};
  std::string newest_id_;
  int walks_since_a_birth_ = 0;
};

}  // namespace jobwarden
