#pragma once

#include "model/samples/sample_set.hpp"
#include "storage/shipping/host_spool.hpp"

/// Only a node's hook learns whose a job is, and which GPUs it has. Its notice is soon shipped, so
/// it leaves a copy for an agent that labels its metrics.
namespace jobwarden {

/// Hooks leave notes only after this.
void ask_for_job_notes(const HostSpool& spool);
/// Otherwise they would pile up, once the agent no longer labels its metrics.
void decline_job_notes(const HostSpool& spool);
/// For a hook, which neither fails nor waits for the disk over it.
void leave_job_note(const HostSpool& spool, const JobNotice& notice);
/// By the name of each of these cgroups that has one. Old notes of other jobs are deleted.
ByName<JobNotice> take_job_notes(const HostSpool& spool, const std::set<std::string>& cgroups);

}  // namespace jobwarden
