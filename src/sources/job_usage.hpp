#pragma once

#include <map>
#include <vector>

#include "process/process_info.hpp"
#include "samples/round.hpp"
#include "sources/job_processes.hpp"

namespace jobwarden {

/// The CPU time and memory of the processes below the keeper, over all attempts.
class JobUsage {
 public:
  explicit JobUsage(pid_t keeper) : processes_(keeper) {}

  /// `at_an_end`: the round before the launch or after the exit, where no memory says nothing.
  void sample(Round& round, bool at_an_end);

 private:
  void sample_memory(Round& round, const std::vector<ProcessInfo>& processes);

  void count_unreaped(const std::vector<ProcessInfo>& processes);

  JobProcesses processes_;
  std::map<ProcessId, std::uint64_t> not_waited_for_;  // Their ticks when last seen.
  std::uint64_t unreaped_ticks_ = 0;
  Duration memory_due_{};
};

}  // namespace jobwarden
