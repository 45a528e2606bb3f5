#pragma once

#include <vector>

#include "process/process_info.hpp"
#include "samples/round.hpp"

namespace jobwarden {

/// The CPU time and memory of the processes below the keeper, over all attempts.
class JobUsage {
 public:
  explicit JobUsage(pid_t keeper) : keeper_(keeper) {}

  /// `at_an_end`: the round before the launch or after the exit, where no memory says nothing.
  void sample(Round& round, bool at_an_end);

 private:
  void sample_memory(Round& round, const std::vector<ProcessInfo>& processes);

  pid_t keeper_;
  Duration memory_due_{};
};

}  // namespace jobwarden
