#include "app/recordings/recorded_jobs.hpp"

#include <malloc.h>

#include <algorithm>
#include <set>

#include "analysis/import/memory_need.hpp"
#include "app/recordings/fetched_recording.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

Result<void> narrow_to_nodes(Job& job, const std::vector<std::string>& nodes, SampleSet& samples) {
  const std::vector<std::string> all = std::exchange(job.nodes, {});
  std::set<std::string> chosen;
  for (const auto& node : nodes) {
    const std::string name = find_node(samples, node).value_or(node);
    if (chosen.insert(name).second) job.nodes.push_back(name);
  }
  std::erase_if(samples.nodes, [&](const auto& node) { return !chosen.contains(node.first); });
  if (!samples.nodes.empty()) return {};
  return because("--nodes: the input has samples of {}, not of {}", name_some(all),
                 name_some(nodes));
}

Result<void> narrow_in_time(Job& job, const RecordingRequest& request, bool input_names_the_job) {
  const Span whole = job.span;
  job.span = {request.start.value_or(whole.start), request.end.value_or(whole.end)};
  if (job.span.start > whole.end || job.span.end < whole.start) {
    return because("no samples between --start and --end: the input runs from {} to {}",
                   format_utc(whole.start), format_utc(whole.end));
  }
  // Loose samples need the options to say when their job ran. A known job cannot grow.
  if (input_names_the_job)
    job.span = {std::max(job.span.start, whole.start), std::min(job.span.end, whole.end)};
  return {};
}

std::size_t threads_within(const Resources& resources, const MemoryNeed& need) {
  // Each series needs arrays as large as the last one's. Given back to the kernel, they would have
  // to be faulted in again, which takes a third of the time.
  constexpr int kLargestKept = 8 << 20;
  constexpr int kMostKept = 4 * kLargestKept;
  const std::size_t threads = need.nodes_at_once(resources);
  if (need.throughout + threads * (need.largest_node + kMostKept) <= resources.memory_cap) {
    ::mallopt(M_MMAP_THRESHOLD, kLargestKept);
    ::mallopt(M_TRIM_THRESHOLD, kMostKept);
  }
  return threads;
}

/// Figures that join a record have to be of its time and its nodes. Where that would drop readings
/// that the record should have, or take in some that the options left out, the job stays as it is.
void fit_to_record(const ImportTarget& target, Span whole_input, Job& job) {
  const Job& stored = target.job;
  const std::set<std::string_view> nodes(stored.nodes.begin(), stored.nodes.end());
  const bool lies_within =
      stored.span.contains(job.span.start) && stored.span.contains(job.span.end) &&
      std::ranges::all_of(job.nodes, [&](const auto& node) { return nodes.contains(node); });
  const bool options_cut_it = job.span.overlap(stored.span) < whole_input.overlap(stored.span);
  if (options_cut_it || (!lies_within && !target.has_own_times)) return;
  job.span = stored.span;
  job.nodes = stored.nodes;
}

void apply_labels(const JobLabels& labels, Job& job) {
  job.cluster = labels.cluster.value_or(job.cluster);
  if (labels.user) job.user = labels.user;
  if (labels.project) job.project = labels.project;
}

/// An error if the options select nothing of it.
Result<JobReport> aggregate_recording(const RecordingRequest& request, Recording recording,
                                      const FindTarget& find_target) {
  SampleSet& samples = recording.samples;
  const auto sampled = time_span(samples);
  if (!sampled) {
    throw Failure("{} holds no samples{}", recording.job ? "job " + recording.job->id : "the input",
                  samples.warnings.empty() ? "" : ": " + samples.warnings.back());
  }
  const bool described = recording.job.has_value();
  Job job = recording.job.value_or(Job{.span = *sampled});
  if (!described) {
    for (const auto& [node, tracks] : samples.nodes) job.nodes.push_back(node);
  }
  // What is fetched begins before the job, and ends after it.
  if (request.prometheus) job.span = samples.stated_span.value_or(job.span);
  const Span whole = job.span;
  auto narrowed = samples.length_is_unknown
                      ? Result<void>()
                      : narrow_in_time(job, request, described || request.prometheus);
  if (request.nodes && narrowed) narrowed = narrow_to_nodes(job, *request.nodes, samples);
  if (!narrowed) return tl::unexpected(narrowed.error());

  if (!described) apply_labels(request.usual_labels, job);
  apply_labels(request.labels, job);
  AggregateOptions how = request.aggregate;
  if (samples.length_is_unknown) how.bucket.reset();
  how.threads = threads_within(request.reading.resources, MemoryNeed::of(samples));
  const bool has_id = described || request.job_id;
  job.id = request.job_id.value_or(job.id);
  const auto target = has_id && find_target ? find_target(job, samples) : std::nullopt;
  if (target) {
    fit_to_record(*target, whole, job);
    how.guard = target->guard;
  }
  if (job.span.end < whole.end) samples.all_within_job = false;
  std::uint64_t fingerprint = 0;
  Aggregation aggregation = aggregate(samples, job, how, has_id ? nullptr : &fingerprint);
  // The same samples always get the same id.
  if (!has_id) aggregation.figures.job.id = fmt::format("samples-{:012x}", fingerprint >> 16U);
  FindingOptions options = request.findings;
  options.pauses_unknown = recording.may_hide_pauses;
  return judge(std::move(aggregation), options);
}

FoundRecordings recordings_of(const RecordingRequest& request) {
  if (!request.prometheus) return find_recordings(request.paths, request.reading);
  return {
      {[&request, settings = *request.prometheus] { return fetch_recording(settings, request); }}};
}

}  // namespace

Reports aggregate_recordings(const RecordingRequest& request, const FindTarget& find_target) {
  const auto [readers, is_collection] = recordings_of(request);
  if (readers.size() > 1 && !request.one_job_because.empty())
    throw Failure("{}, but the input holds {}", request.one_job_because, readers.size());
  Reports reports{.as_list = is_collection};
  std::string why_none;
  for (const auto& read : readers) {
    if (auto report = aggregate_recording(request, read(), find_target)) {
      reports.jobs.push_back(*std::move(report));
    } else {
      why_none = report.error().message;
    }
  }
  if (reports.jobs.empty()) throw Failure("{}", why_none);
  return reports;
}

}  // namespace jobwarden
