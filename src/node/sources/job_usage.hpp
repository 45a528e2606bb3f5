#pragma once

#include <map>
#include <vector>

#include "model/samples/round.hpp"
#include "node/process/process_info.hpp"
#include "node/sources/job_processes.hpp"

namespace jobwarden {

/// The CPU time and memory of a job's processes, over all attempts.
class JobUsage {
 public:
  explicit JobUsage(JobRoot root) : processes_(root) {}

  /// Takes long in a large job, so a round is dated after it.
  void look();

  /// Adds what look() saw. `at_an_end`: the round before the launch or after the exit, where no
  /// memory says nothing.
  void sample(Round& round, bool at_an_end);

 private:
  using Processes = std::vector<JobProcesses::Process>;

  void sample_memory(Round& round, const Processes& processes);
  void count_unreaped(const Processes& processes);

  JobProcesses processes_;
  Result<JobProcesses::Snapshot> snapshot_;
  std::map<ProcessId, Duration> not_waited_for_;  // Their time when last seen.
  Duration unreaped_time_{};
  Duration last_sum_{};
  Duration cpu_time_{};
  Duration memory_due_{};
};

}  // namespace jobwarden
