#include "cluster/worker/node_share.hpp"

#include "base/core/text.hpp"
#include "cluster/worker/division.hpp"
#include "model/samples/node_part.hpp"

namespace jobwarden {
namespace {

bool is_counted_by_cgroup(const Tenant& tenant, int node_cpus) {
  return tenant.cgroup_cpus > 0 && !is_nearly_all(tenant.cgroup_cpus, node_cpus);
}

bool is_neighbour(Span job, Span other) {
  const Duration edge = std::min(kHandOver, job.length() / 2);
  return other.end > job.start + edge && other.start < job.end - edge;
}

/// A cpuset of the whole node confines nothing, so it yields to the scheduler's count.
Claim claim_on_cpus(const Tenant& tenant, int node_cpus) {
  Claim claim{tenant.span};
  for (const auto& cpus : tenant.cpusets) {
    if (!is_nearly_all(static_cast<double>(cpus.size()), node_cpus))
      claim.units.insert(cpus.begin(), cpus.end());
  }
  if (is_counted_by_cgroup(tenant, node_cpus)) {
    claim.count = tenant.cgroup_cpus;
  } else if (claim.units.empty()) {
    claim.count = std::clamp(tenant.grant.cpu_count.value_or(0), 0, node_cpus);
  }
  claim.takes_rest = claim.units.empty() && claim.count == 0;
  return claim;
}

bool has_all_cpus(const Claim& own, const NodeEvidence& evidence, bool is_alone) {
  const int cpus = evidence.node_cpus;
  if (is_counted_by_cgroup(evidence.job, cpus)) return false;
  if (own.takes_rest)
    return is_alone || !evidence.job.cpusets.empty() || evidence.job.cgroup_cpus > 0;
  if (!is_alone) return own.count == cpus;
  return is_nearly_all(own.count, cpus) ||
         (!evidence.counts_threads && may_be_every_core(own.count, cpus));
}

void share_cpus(const NodeEvidence& evidence, bool is_alone, JobShare& share) {
  const Tenant& job = evidence.job;
  const Claim own = claim_on_cpus(job, evidence.node_cpus);
  // A count says nothing without the node's size.
  const bool lacks_size = evidence.node_cpus == 0 && job.grant.cpu_count.value_or(0) > 0;
  share.is_whole = has_all_cpus(own, evidence, is_alone) && !lacks_size;
  share.is_known = share.is_whole || !own.takes_rest;
  share.count_is_of_cores =
      share.is_whole && !own.takes_rest && !is_nearly_all(own.count, evidence.node_cpus);
  share.is_crowded = share.is_whole && !is_alone;

  std::vector<Claim> others;
  for (const Tenant& other : evidence.others) {
    const Claim& claim = others.emplace_back(claim_on_cpus(other, evidence.node_cpus));
    if (is_neighbour(job.span, other.span) &&
        std::ranges::any_of(claim.units, [&](int cpu) { return own.units.contains(cpu); }))
      share.is_crowded = true;
  }
  if (share.is_known) {
    share.charged = divide(own, others, std::max(1, evidence.node_cpus),
                           share.is_whole ? std::optional(1.0) : std::nullopt);
  } else {
    share.charged.add(job.span, 0);
  }

  if (share.is_whole) {
    share.cpu_count =
        job.cpusets.empty() ? evidence.node_cpus : static_cast<int>(job.cpusets.front().size());
    return;
  }
  share.cpu_count = own.count + static_cast<int>(own.units.size());
  auto& cpus = share.cpus.emplace();
  for (const int cpu : own.units) cpus.push_back(std::to_string(cpu));
}

/// Samples that do not say are taken to list the GPUs in the order of their numbers.
std::vector<std::string> places_of(const NodeEvidence& evidence) {
  if (!evidence.gpu_places.empty()) return evidence.gpu_places;
  std::vector<std::string> places(evidence.gpus.begin(), evidence.gpus.end());
  std::ranges::stable_sort(places, {}, &std::string::size);
  return places;
}

/// The units are the GPU's positions in Slurm's list, of which each MIG instance has one.
Claim claim_on_gpu(const Tenant& tenant, const std::string& gpu,
                   const std::vector<std::string>& places) {
  const NodeGrant& grant = tenant.grant;
  if (!grant.gpus) return {.span = tenant.span, .takes_rest = true};
  const auto names = [&](const std::string& id) { return std::ranges::count(*grant.gpus, id) > 0; };
  Claim claim{tenant.span};
  if (std::ranges::count(places, gpu) == 0) {
    if (grant.gpus_by_position ? grant.gpus->size() >= places.size() : names(gpu))
      claim.units = {0};
    return claim;
  }
  for (int at = 0; at < std::ssize(places); ++at) {
    if (places[at] == gpu && names(grant.gpus_by_position ? std::to_string(at) : gpu))
      claim.units.insert(at);
  }
  return claim;
}

bool names_a_place_in_doubt(const NodeGrant& grant, const std::vector<std::string>& places) {
  if (!grant.gpus || !grant.gpus_by_position || grant.gpus->size() >= places.size()) return false;
  return std::ranges::any_of(*grant.gpus, [&](const std::string& name) {
    const std::size_t at = parse_number<std::size_t>(name).value_or(places.size());
    return at < places.size() && places[at].empty();
  });
}

void share_gpus(const NodeEvidence& evidence, bool is_alone, JobShare& share) {
  const NodeGrant& grant = evidence.job.grant;
  const auto places = places_of(evidence);
  if (grant.gpus || !share.is_whole || !is_alone) share.gpus.emplace();
  if (!grant.gpus && share.gpus) {
    share.why_no_gpu = "the node is shared, and the scheduler named no GPU as the job's";
    return;
  }
  if (names_a_place_in_doubt(grant, places)) {
    share.why_no_gpu =
        "the node's GPUs are in another order by PCI address than by /dev/nvidiaN; " +
        evidence.why_order_is_in_doubt;
    return;
  }
  for (const std::string& gpu : evidence.gpus) {
    const Claim own = claim_on_gpu(evidence.job, gpu, places);
    if (own.units.empty() && !own.takes_rest) continue;
    std::vector<Claim> others;
    others.reserve(evidence.others.size());
    for (const Tenant& other : evidence.others) others.push_back(claim_on_gpu(other, gpu, places));
    const auto instances = static_cast<int>(std::ranges::count(places, gpu));
    share.gpus_charged[gpu] = divide(own, others, std::max(1, instances));
    if (!own.takes_rest && std::ssize(own.units) < instances) share.split_gpus.insert(gpu);
    if (share.gpus) share.gpus->push_back(gpu);
  }
}

}  // namespace

bool may_be_every_core(int count, int node_cpus) {
  return count <= node_cpus / 2 && is_nearly_all(2.0 * count, node_cpus);
}

JobShare decide_share(const NodeEvidence& evidence) {
  const bool is_alone = std::ranges::none_of(evidence.others, [&](const Tenant& other) {
    return is_neighbour(evidence.job.span, other.span);
  });
  JobShare share;
  share_cpus(evidence, is_alone, share);
  share_gpus(evidence, is_alone, share);
  return share;
}

}  // namespace jobwarden
