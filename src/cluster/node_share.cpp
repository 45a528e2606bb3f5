#include "cluster/node_share.hpp"

namespace jobwarden {

JobShare decide_share(const NodeEvidence& evidence) {
  const bool is_confined = !evidence.cgroup_cpus.empty();
  const int count = is_confined ? static_cast<int>(evidence.cgroup_cpus.size())
                                : evidence.grant.cpu_count.value_or(0);
  JobShare share{.cpu_count = count, .gpus = evidence.grant.gpus};
  share.fraction = count > 0 && evidence.node_cpus > 0
                       ? std::min(1.0, static_cast<double>(count) / evidence.node_cpus)
                       : 1.0 / (evidence.neighbours + 1);
  // Sites keep a few CPUs for the system, and a scheduler may count cores rather than threads.
  if (evidence.neighbours == 0 && share.fraction >= (is_confined ? 0.9 : 0.45)) share.fraction = 1;
  if (share.is_whole()) {
    if (!is_confined) share.cpu_count = evidence.node_cpus;
    return share;
  }
  auto& cpus = share.cpus.emplace();
  for (const int cpu : evidence.cgroup_cpus) cpus.push_back(std::to_string(cpu));
  share.gpus_unknown = !share.gpus;
  if (share.gpus_unknown) share.gpus.emplace();
  return share;
}

}  // namespace jobwarden
