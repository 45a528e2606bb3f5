#include "cluster/worker/prometheus_nodes.hpp"

#include "storage/cluster_store/sample_rows.hpp"

namespace jobwarden {
namespace {

/// Returns whether an exporter names its GPUs, which then overrules the hooks.
bool add_tenancy(const NodeTenancy& tenancy, const std::vector<std::string>& ids, Tenant& tenant) {
  tenant.cgroup_cpus = tenancy.cpus_of(ids);
  const auto places = tenancy.places_of(ids);
  if (places.empty()) return false;
  tenant.grant.gpus_by_position = true;
  auto& gpus = tenant.grant.gpus.emplace();
  for (const std::size_t place : places) gpus.push_back(std::to_string(place));
  return true;
}

}  // namespace

bool samples_have_expired(PostgresConnection& store, const ScheduledJob& job,
                          PrometheusSource* prometheus) {
  const bool agents_have_none = job.span.start < samples_gone_before(store);
  if (prometheus == nullptr) return agents_have_none;
  std::int64_t nodes = 0;
  std::int64_t fetched = 0;
  store
      .query(
          "SELECT count(*), count(*) FILTER (WHERE sessions = '{}') FROM job_share"
          " JOIN job USING (scheduled_key) WHERE scheduled_key = $1 AND state <> 'running'",
          job.key)
      .next(nodes, fetched);
  return (agents_have_none && fetched < nodes) ||
         (fetched > 0 && !prometheus->api.reaches_back_to(job.span.start));
}

void add_evidence(const FetchedNode& node, const std::vector<std::string>& ids,
                  const std::vector<std::vector<std::string>>& other_ids, NodeEvidence& evidence) {
  const NodeTenancy& tenancy = node.tenancy;
  evidence.node_cpus = node.cpus;
  evidence.gpu_places = tenancy.gpu_places;
  evidence.gpus.insert(tenancy.gpu_places.begin(), tenancy.gpu_places.end());
  for (std::size_t at = 0; at < other_ids.size(); ++at)
    add_tenancy(tenancy, other_ids[at], evidence.others[at]);
  if (add_tenancy(tenancy, ids, evidence.job)) return;
  evidence.why_order_is_in_doubt = "no exporter's label says which were the job's";
  for (std::string& gpu : evidence.gpu_places) {
    if (tenancy.gpus_out_of_order.contains(gpu)) gpu.clear();
  }
}

}  // namespace jobwarden
