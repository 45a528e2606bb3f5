#include "analysis/import/archive_share.hpp"

#include <algorithm>

#include "analysis/import/import.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

using IdSet = std::set<std::string>;

IdSet ids_in(const Json& list) {
  IdSet ids;
  for (const Json& id : list) ids.insert(id.is_string() ? id.get<std::string>() : id.dump());
  return ids;
}

std::size_t count_in(const Json& object, std::string_view key) {
  return parse_number<std::size_t>(text_of(object, key).value_or("")).value_or(0);
}

/// What cluster.json says of a job's kind of node.
struct NodeLayout {
  std::size_t threads = 0;
  std::vector<IdSet> sockets;
  std::optional<Scope> power_scope;

  std::size_t threads_in_sockets_of(const IdSet& held) const {
    std::size_t count = 0;
    for (const IdSet& socket : sockets) {
      if (std::ranges::any_of(held, [&](const auto& id) { return socket.contains(id); }))
        count += socket.size();
    }
    return count;
  }
};

NodeLayout layout_in(const Json& cluster, const std::string& sub_cluster,
                     const std::string& power) {
  NodeLayout layout;
  const Json& kinds = list_in(cluster, "subClusters");
  for (const Json& kind : kinds) {
    const bool is_meant =
        sub_cluster.empty() ? kinds.size() == 1 : text_of(kind, "name") == sub_cluster;
    if (!is_meant || !kind.contains("topology")) continue;
    layout.threads = list_in(kind["topology"], "node").size();
    for (const Json& socket : list_in(kind["topology"], "socket"))
      layout.sockets.push_back(ids_in(socket));
  }
  for (const Json& metric : list_in(cluster, "metricConfig")) {
    if (text_of(metric, "name") == power)
      layout.power_scope = foreign_scope(text_of(metric, "scope").value_or(""));
  }
  return layout;
}

/// A job's folder is CLUSTER/1403/244/START, and cluster.json is in CLUSTER.
NodeLayout find_layout(const Path& job_folder, const std::string& sub_cluster,
                       const std::string& power) {
  std::error_code ignored;
  Path folder = std::filesystem::canonical(job_folder, ignored);
  NodeLayout layout;
  for (int level = 0; level <= 3; ++level, folder = folder.parent_path()) {
    if (!std::filesystem::exists(folder / "cluster.json", ignored)) continue;
    read_json(folder / "cluster.json",
              [&](const Json& cluster) { layout = layout_in(cluster, sub_cluster, power); });
    break;
  }
  return layout;
}

std::size_t gpus_in(const SampleSet& samples) {
  std::size_t gpus = 0;
  for (const auto& [name, node] : samples.nodes) {
    std::size_t most = 0;
    for (const auto& [metric, by_id] : node.gauges) {
      if (metric.starts_with("gpu_")) most = std::max(most, by_id.size());
    }
    gpus += most;
  }
  return gpus;
}

}  // namespace

ArchivedShare::ArchivedShare(const Json& meta)
    // Older archives say "exclusive": 1.
    : is_shared_(text_of(meta, "shared").value_or("none") != "none" ||
                 text_of(meta, "exclusive").value_or("1") != "1"),
      sub_cluster_(text_of(meta, "subCluster").value_or("")) {
  for (const Json& resource : list_in(meta, "resources")) {
    Held& held = held_[text_of(resource, "hostname").value_or("")];
    held.threads.merge(ids_in(list_in(resource, "hwthreads")));
    held.accelerators.merge(ids_in(list_in(resource, "accelerators")));
    held.thread_count = held.threads.size();
  }
  for (auto& [host, held] : held_) {
    accelerator_count_ += held.accelerators.size();
    if (held.thread_count == 0 && held_.size() == 1)
      held.thread_count = count_in(meta, "numHwthreads");
  }
  accelerator_count_ = std::max(accelerator_count_, count_in(meta, "numAcc"));
}

bool ArchivedShare::is_of_others(const std::string& host, std::string_view scope,
                                 const Json& series, const Json& all_series) const {
  const auto held = held_.find(host);
  if (!is_shared_ || held == held_.end() || (scope != "hwthread" && scope != "accelerator"))
    return false;
  const IdSet& own = scope == "hwthread" ? held->second.threads : held->second.accelerators;
  const auto is_own = [&](const Json& one) {
    return own.contains(text_of(one, "id").value_or(""));
  };
  // Unless some id is the job's, the two files spell them differently.
  return !own.empty() && !is_own(series) && std::ranges::any_of(all_series, is_own);
}

void ArchivedShare::apply(const Path& folder, const std::string& power, Scope power_scope,
                          SampleSet& samples) const {
  if (!is_shared_) return;
  const bool has_more_gpus = gpus_in(samples) > accelerator_count_;
  for (auto& [name, node] : samples.nodes) node.gpus_may_be_others = has_more_gpus;
  const NodeLayout layout = find_layout(folder, sub_cluster_, power);
  samples.shares_unknown = std::ranges::any_of(held_, [&](const auto& held) {
    return held.second.thread_count == 0 || held.second.thread_count > layout.threads;
  });
  if (samples.shares_unknown) {
    samples.warnings.push_back(
        fmt::format("the job shared its nodes, and {}: its node-hours and CPU energy are unknown, "
                    "and figures of scope node or socket may include other jobs",
                    layout.threads == 0 ? "no cluster.json above it says how many CPUs they have"
                                        : "meta.json does not say which of their CPUs it held"));
    return;
  }
  power_scope = layout.power_scope.value_or(power_scope);
  for (const auto& [host, held] : held_) {
    NodeSamples& node = samples.nodes[find_node(samples, host).value_or(host)];
    const auto share_of = [count = held.thread_count](std::size_t threads) {
      return std::min(1.0, static_cast<double>(count) / static_cast<double>(threads));
    };
    node.cpus = static_cast<int>(held.thread_count);
    node.share = share_of(layout.threads);
    // The archive has only the sockets or cores on which the job ran.
    const std::size_t near = layout.threads_in_sockets_of(held.threads);
    if (power_scope == Scope::socket && near > 0) node.power_share = share_of(near);
    if (power_scope == Scope::cpu) node.power_share = 1;
  }
  if (std::ranges::any_of(samples.nodes, [](const auto& node) { return node.second.share < 1; })) {
    samples.warnings.emplace_back(
        "the job shared its nodes: figures of scope node or socket may include other jobs; cpu_j "
        "and base_j are its share by CPUs");
  }
}

}  // namespace jobwarden
