#pragma once

#include <set>
#include <string>
#include <vector>

#include "node/process/process_info.hpp"

namespace jobwarden {

struct JobProcess {
  ProcessInfo info;
  std::string executable;
  std::vector<std::string> argv;
  std::uint64_t caught = 0;
};

/// The live processes below `root`, parents first.
std::vector<JobProcess> survey_job(pid_t root);

/// The processes to send `signal` to: those that catch it, without launchers, wrapper shells and
/// the forked workers that only inherited a handler.
std::set<ProcessId> choose_trainers(const std::vector<JobProcess>& job, int signal);

/// Its parent first.
std::vector<const JobProcess*> processes_above(const std::vector<JobProcess>& job,
                                               const JobProcess& process);

struct Ancestors {
  std::set<ProcessId> shells;  ///< They would go on to their next command if a trainer exits.
  std::set<ProcessId> programs;
};
Ancestors ancestors_of(const std::vector<JobProcess>& job, const std::set<ProcessId>& trainers);

}  // namespace jobwarden
