#include "cli/recorded_jobs.hpp"

#include <algorithm>
#include <set>

#include "cli/output.hpp"
#include "core/host_list.hpp"
#include "core/text.hpp"
#include "formats/recordings.hpp"
#include "report/json.hpp"
#include "report/text.hpp"

namespace jobwarden {
namespace {

/// A job for samples that name none. The same samples always get the same id.
Job job_around(const SampleSet& samples, Span span) {
  Job job{.id = fmt::format("samples-{:012x}", fingerprint(samples) >> 16U), .span = span};
  for (const auto& [node, tracks] : samples.nodes) job.nodes.push_back(node);
  return job;
}

void narrow_to_nodes(Job& job, const std::vector<std::string>& nodes, const SampleSet& samples) {
  if (std::ranges::none_of(nodes, [&](const auto& node) { return samples.nodes.contains(node); })) {
    throw Failure("--nodes: the input has samples of {}, not of {}", name_some(job.nodes),
                  name_some(nodes));
  }
  std::set<std::string> seen;
  job.nodes.clear();
  std::ranges::copy_if(nodes, std::back_inserter(job.nodes),
                       [&](const std::string& node) { return seen.insert(node).second; });
}

JobReport aggregate_recording(const Settings& settings, Recording recording) {
  SampleSet& samples = recording.samples;
  const auto sampled = time_span(samples);
  if (!sampled) throw Failure("the input holds no samples");
  Job job = recording.job ? *recording.job : job_around(samples, *sampled);
  const Span whole = job.span;
  job.span = {settings.parsed("start", parse_time).value_or(whole.start),
              settings.parsed("end", parse_time).value_or(whole.end)};
  if (settings.has("start") && settings.has("end") && job.span.start > job.span.end) {
    throw Failure("--start is after --end");
  }
  if (job.span.start > whole.end || job.span.end < whole.start) {
    throw Failure("no samples between --start and --end: the input runs from {} to {}",
                  format_utc(whole.start), format_utc(whole.end));
  }
  if (settings.has("end")) samples.all_within_job = false;
  const auto nodes = settings.parsed("nodes", expand_host_list);
  if (nodes) narrow_to_nodes(job, *nodes, samples);
  // Jobs cut from one file for different nodes run at the same time, so their ids must differ.
  if (nodes && !recording.job) {
    std::erase_if(samples.nodes,
                  [&](const auto& node) { return std::ranges::count(*nodes, node.first) == 0; });
    job.id = job_around(samples, job.span).id;
  }
  job.id = settings.text("job-id").value_or(job.id);
  job.cluster = settings.text("cluster").value_or(job.cluster);
  if (settings.has("user")) job.user = settings.text("user");
  if (settings.has("project")) job.project = settings.text("project");
  return aggregate(samples, job, aggregate_options_from(settings));
}

}  // namespace

AggregateOptions aggregate_options_from(const Settings& settings) {
  AggregateOptions options{.bucket = settings.seconds("bucket-seconds")};
  options.base_power_w = settings.non_negative("base-power-w").value_or(options.base_power_w);
  return options;
}

std::vector<JobReport> aggregate_recordings(const Settings& settings, const Operands& paths) {
  const auto readers = find_recordings({paths.begin(), paths.end()}, Catalogue::built_in());
  if (readers.size() > 1 && settings.has("job-id")) {
    throw Failure("--job-id names one job, but the input holds {}", readers.size());
  }
  std::vector<JobReport> reports;
  reports.reserve(readers.size());
  for (const auto& read : readers) reports.push_back(aggregate_recording(settings, read()));
  return reports;
}

void show_reports(const Settings& settings, const std::vector<JobReport>& reports) {
  const auto json = settings.text("json");
  if (json != "-") {
    for (const auto& report : reports) {
      or_throw(write_output("-", (&report == reports.data() ? "" : "\n") + to_text(report)));
    }
  }
  if (json) {
    or_throw(
        write_output(*json, reports.size() == 1 ? to_json(reports.front()) : to_json(reports)));
  }
}

}  // namespace jobwarden
