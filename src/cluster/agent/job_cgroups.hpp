#pragma once

#include "base/os/sysroot.hpp"
#include "model/samples/round.hpp"

namespace jobwarden {

struct CgroupSample {
  std::string scheduler_id;  ///< Or the name of its folder, where that does not give the id.
  std::string cpus;          ///< "0-15,64-79". Empty if the scheduler does not confine jobs.
  Round round;               ///< The job's CPU time and memory, without times.
};

/// Reads the cgroups, v1 or v2, that Slurm or PBS has made for the jobs on this node.
std::vector<CgroupSample> sample_job_cgroups(const Sysroot& sysroot, const std::string& node);

}  // namespace jobwarden
