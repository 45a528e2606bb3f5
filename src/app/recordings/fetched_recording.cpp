#include "app/recordings/fetched_recording.hpp"

#include "analysis/fetch/job_fetcher.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "model/samples/node_part.hpp"

namespace jobwarden {
namespace {

void keep_own_gpus(const NodeTenancy& tenancy, const std::vector<std::string>& ids, Span job,
                   NodeSamples& node, InputFacts& facts) {
  if (tenancy.places_of_job.empty()) return;
  ByName<double> places;
  for (const std::size_t place : tenancy.places_of(ids)) ++places[tenancy.gpu_places[place]];
  for (const auto& [gpu, count] : places) {
    const auto instances = static_cast<double>(std::ranges::count(tenancy.gpu_places, gpu));
    node.gpus_charged[gpu].add(job, count / instances);
  }
  keep_tracks(node, [&](const std::string& name, const std::string& id) {
    if (!name.starts_with("gpu_") || places.contains(id)) return true;
    facts.missing[name] = "the exporters give the node's GPUs to other jobs";
    return false;
  });
}

/// Without a scheduler's word, only the exporters can say that a node was shared.
void share_cpus_of(const FetchedNode& fetched, const std::vector<std::string>& ids,
                   NodeSamples& node, InputFacts& facts) {
  const NodeTenancy& tenancy = fetched.tenancy;
  const int own = tenancy.cpus_of(ids);
  if (own > 0 && !is_nearly_all(own, fetched.cpus)) {
    node.cpus = own;
    node.share = static_cast<double>(own) / fetched.cpus;
    warn_once(facts,
              "the job had only part of a node: figures of scope node or socket are node-wide and "
              "include other jobs; cpu_j and base_j are its share");
    return;
  }
  const auto is_another = [&](const auto& job) { return job.first != ids.front(); };
  if (std::ranges::none_of(tenancy.cpus_of_job, is_another) &&
      std::ranges::none_of(tenancy.places_of_job, is_another))
    return;
  facts.shares_unknown = true;
  warn_once(facts,
            "other jobs were on its nodes between --start and --end, and its share is unknown: "
            "figures of scope node or socket include theirs");
}

}  // namespace

Recording fetch_recording(const PrometheusSettings& settings, const RecordingRequest& request) {
  if (!request.nodes || !request.start) throw Failure("--prometheus needs --nodes and --start");
  const Time now = wall_now();
  if (*request.start > now) throw Failure("--start is in the future");
  const Span span{*request.start, std::min(request.end.value_or(now), now)};
  FetchedJob job{span, {}, request.usual_labels.cluster.value_or("")};
  if (request.job_id) job.ids = {*request.job_id};
  PrometheusApi api(settings);
  JobFetcher fetcher(api, request.reading.catalogue, job);
  const auto shelf = std::make_shared<Shelf>(request.reading.resources.memory_cap / kCapOverShelf);
  SampleSet samples;
  samples.stated_span = span;
  const auto& nodes = *request.nodes;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    if (const auto& progress = request.reading.progress)
      progress("Prometheus", static_cast<double>(at) / static_cast<double>(nodes.size()));
    FetchedNode fetched = fetcher.fetch(nodes[at], shelf);
    for (const std::string& warning : fetched.warnings) warn_once(samples, warning);
    if (fetched.is_empty()) continue;
    NodeSamples& node = samples.nodes[nodes[at]] = std::move(fetched.samples);
    node.cpus = fetched.cpus;
    if (!request.job_id) continue;
    keep_own_gpus(fetched.tenancy, job.ids, span, node, samples);
    share_cpus_of(fetched, job.ids, node, samples);
  }
  if (samples.nodes.empty()) {
    throw Failure(ErrorKind::not_found, "Prometheus has no samples of {} from {} to {}{}",
                  printable(name_some(nodes)), format_utc(span.start), format_utc(span.end),
                  samples.warnings.empty() ? "" : ": " + samples.warnings.back());
  }
  samples.stowed_bytes = shelf->bytes_in_memory();
  return {std::move(samples)};
}

}  // namespace jobwarden
