#include "cluster/worker/job_nodes.hpp"

#include "cluster/worker/namesakes.hpp"
#include "cluster/worker/node_readings.hpp"

namespace jobwarden {
namespace {

// A cluster that was renamed stops being its own namesake after this.
constexpr Duration kNamesakeReach = std::chrono::hours(24);
/// The rest of a node's readings wait in a temporary file.
constexpr std::size_t kFetchedInMemory = 32'000'000;

Span with_margin(Span job) { return {job.start - kSampleMargin, job.end + kSampleMargin}; }

}  // namespace

JobNodes::JobNodes(PostgresConnection& store, const ScheduledJob& job, const Attempt& attempt,
                   Span span, PrometheusSource* prometheus, const NodeTypes* node_types)
    : store_(store),
      node_types_(node_types),
      cluster_(job.cluster),
      span_(span),
      cgroups_(cgroup_names(attempt.known)),
      reader_(store, job.cluster, cgroups_, with_margin(span)) {
  if (prometheus != nullptr) {
    fetcher_.emplace(prometheus->api, prometheus->catalogue,
                     FetchedJob{span, cgroups_, cluster_, job.has_ended()});
  }
  find_other_jobs(job.key);
  auto names = store.query(
      "SELECT DISTINCT node FROM job_allocation own JOIN job_allocation other USING (node)"
      " JOIN scheduled_job ON scheduled_job.scheduled_key = other.scheduled_key"
      " WHERE own.scheduled_key = $1 AND cluster <> $2 AND other.end_ns > $3"
      " AND other.start_ns < $4",
      job.key, cluster_, span.start - kNamesakeReach, span.end + kNamesakeReach);
  for (std::string name; names.next(name);) shared_names_.insert(name);
}

void JobNodes::find_other_jobs(std::int64_t key) {
  auto rows = store_.query(
      "SELECT node, other.cpu_count, other.gpus, other.gpus_by_position, other.start_ns,"
      " other.end_ns, coalesce(cgroups, ARRAY[scheduler_id])"
      " FROM job_allocation own JOIN job_allocation other USING (node)"
      " JOIN scheduled_job ON scheduled_job.scheduled_key = other.scheduled_key"
      " WHERE own.scheduled_key = $1 AND other.scheduled_key <> $1 AND cluster = $2"
      " AND other.end_ns > $3 AND other.start_ns < $4",
      key, cluster_, span_.start, span_.end);
  OtherJob other;
  NodeGrant& grant = other.tenant.grant;
  while (rows.next(grant.node, grant.cpu_count, grant.gpus, grant.gpus_by_position,
                   other.tenant.span.start, other.tenant.span.end, other.cgroups))
    others_[grant.node].push_back(other);
}

JobNode JobNodes::read(const NodeGrant& grant) {
  JobNode node{.rows = reader_.read(grant.node), .evidence = {.job = {grant, span_}}};
  node.sessions = drop_namesakes(node.rows, span_, shared_names_.contains(grant.node));
  NodeEvidence& evidence = node.evidence;
  add_evidence(node.rows, evidence);
  evidence.others = others_on(grant.node, node);
  if (node.rows.empty() && !node.sessions) fetch(grant.node, node);
  others_.erase(grant.node);
  if (!grant.cpu_count) return node;
  if (node.rows.empty() && !node.sessions && evidence.node_cpus == 0)
    evidence.node_cpus = last_known_cpus(grant.node);
  if (evidence.node_cpus == 0 && node_types_ != nullptr)
    evidence.node_cpus = node_types_->type_of({grant.node}).cpus.value_or(0);
  if (may_be_every_core(*grant.cpu_count, evidence.node_cpus))
    evidence.counts_threads = counts_threads(grant.node, evidence.node_cpus);
  return node;
}

std::vector<Tenant> JobNodes::others_on(const std::string& name, const JobNode& node) {
  const auto others = others_.find(name);
  if (others == others_.end()) return {};
  const Span near = with_margin(span_);
  auto rows = store_.query(
      "SELECT scheduler_id, job_cpus, min(time), max(time) FROM sample WHERE node = $1"
      " AND time BETWEEN $2 AND $3 AND coalesce(cluster = $4, true) AND job_cpus IS NOT NULL"
      " AND coalesce(boot || '/' || opening = ANY ($5::text[]), true) GROUP BY 1, 2",
      name, Timestamp{near.start}, Timestamp{near.end}, cluster_, node.sessions);
  ByName<std::vector<std::pair<Span, std::string>>> seen;
  std::string cpus;
  Span during;
  for (std::string cgroup; rows.next(cgroup, cpus, during.start, during.end);)
    seen[cgroup].emplace_back(during, cpus);

  std::vector<Tenant> tenants;
  for (auto& [tenant, cgroups] : others->second) {
    for (const std::string& cgroup : cgroups) {
      for (const auto& [span, list] : seen[cgroup]) {
        if (span.start <= tenant.span.end && span.end >= tenant.span.start)
          add_cpuset(list, tenant);
      }
    }
    tenants.push_back(std::move(tenant));
  }
  return tenants;
}

void JobNodes::fetch(const std::string& name, JobNode& node) {
  if (!fetcher_) return;
  node.fetched = fetcher_->fetch(name, std::make_shared<Shelf>(kFetchedInMemory),
                                 shared_names_.contains(name));
  std::vector<std::vector<std::string>> other_ids;
  for (const OtherJob& other : others_[name]) other_ids.push_back(other.cgroups);
  add_evidence(*node.fetched, cgroups_, other_ids, node.evidence);
}

int JobNodes::last_known_cpus(const std::string& name) {
  return static_cast<int>(store_.integer(
      "SELECT node_cpus FROM sample_layout WHERE layout_key = (SELECT layout_key FROM sample"
      " WHERE node = $1 AND coalesce(cluster = $2, $3 = 0) ORDER BY time DESC LIMIT 1)",
      name, cluster_, shared_names_.contains(name)));
}

bool JobNodes::counts_threads(const std::string& name, int node_cpus) {
  return store_.integer(
             "SELECT count(*) FROM (SELECT cpu_count FROM job_allocation WHERE node = $1"
             " ORDER BY end_ns DESC LIMIT 100) AS latest WHERE cpu_count > $2",
             name, node_cpus / 2) > 0;
}

}  // namespace jobwarden
