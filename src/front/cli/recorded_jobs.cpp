#include "front/cli/recorded_jobs.hpp"

#include <algorithm>
#include <set>

#include "analysis/import/memory_need.hpp"
#include "analysis/import/recordings.hpp"
#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/os/environment.hpp"
#include "front/cli/output.hpp"
#include "front/cli/progress_line.hpp"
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

Result<void> narrow_in_time(Job& job, const Settings& settings, bool input_names_the_job) {
  const Span whole = job.span;
  const auto start = settings.parsed("start", parse_time);
  const auto end = settings.parsed("end", parse_time);
  if (start && end && *start > *end) throw Failure("--start is after --end");
  job.span = {start.value_or(whole.start), end.value_or(whole.end)};
  if (job.span.start > whole.end || job.span.end < whole.start) {
    return because("no samples between --start and --end: the input runs from {} to {}",
                   format_utc(whole.start), format_utc(whole.end));
  }
  // Loose samples need the options to say when their job ran. A known job cannot grow.
  if (input_names_the_job)
    job.span = {std::max(job.span.start, whole.start), std::min(job.span.end, whole.end)};
  return {};
}

std::size_t memory_cap(const Settings& settings) {
  constexpr double kLeast = 100;
  constexpr double kMost = 1e9;
  const double megabytes = settings.positive("max-memory-mb").value_or(256);
  if (megabytes < kLeast) throw Failure("--max-memory-mb must be at least {}", kLeast);
  return static_cast<std::size_t>(std::min(megabytes, kMost) * 1e6);
}

std::vector<std::string> regions_in(const Settings& settings) {
  const auto list = settings.text("regions");
  if (!list) return {};
  std::vector<std::string> regions;
  for (const auto name : split(*list, ',')) regions.emplace_back(trim(name));
  return regions;
}

/// The default cap gives way to an input that needs more. One that the user set does not.
std::size_t nodes_at_once(const Settings& settings, const SampleSet& samples) {
  MemoryNeed need;
  bool is_packed = false;
  for (const auto& [name, node] : samples.nodes) {
    // It has several if the input spells its name in several ways.
    PackedTracks all;
    for (const PackedTracks& tracks : node.packed) {
      all.kept_bytes += tracks.kept_bytes;
      all.unpacked_bytes += tracks.unpacked_bytes;
      is_packed = true;
    }
    need.add(all);
  }
  if (!is_packed && settings.text_for_this_call("max-memory-mb"))
    print_error(notice("warning: --max-memory-mb holds only for input that is all sample CSVs"));
  const std::size_t cap = memory_cap(settings);
  if (need.least() > cap && settings.has("max-memory-mb"))
    throw Failure("these readings need --max-memory-mb {}", need.least() / 1'000'000 + 1);
  const std::size_t room = cap - std::min(cap, need.throughout);
  return std::clamp<std::size_t>(room / need.largest_node, 1, useful_threads());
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

/// An error if the options select nothing of it.
Result<JobReport> aggregate_recording(const Settings& settings, Recording recording,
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
  const Span whole = job.span;
  auto narrowed =
      samples.length_is_unknown ? Result<void>() : narrow_in_time(job, settings, described);
  if (const auto nodes = settings.parsed("nodes", expand_host_list); nodes && narrowed) {
    narrowed = narrow_to_nodes(job, *nodes, samples);
  }
  if (!narrowed) return tl::unexpected(narrowed.error());

  const auto label = [&](std::string_view name) {
    return described ? settings.text_for_this_call(name) : settings.text(name);
  };
  job.cluster = label("cluster").value_or(job.cluster);
  if (const auto user = label("user")) job.user = user;
  if (const auto project = label("project")) job.project = project;
  AggregateOptions how = aggregate_options_from(settings);
  if (samples.length_is_unknown) how.bucket.reset();
  how.threads = nodes_at_once(settings, samples);
  const bool has_id = described || settings.has("job-id");
  job.id = settings.text("job-id").value_or(job.id);
  const auto target = has_id && find_target ? find_target(job) : std::nullopt;
  if (target) {
    fit_to_record(*target, whole, job);
    how.guard = target->guard;
  }
  if (job.span.end < whole.end) samples.all_within_job = false;
  std::uint64_t fingerprint = 0;
  JobReport report = aggregate(samples, job, how, &fingerprint);
  // The same samples always get the same id.
  if (!has_id) report.job.id = fmt::format("samples-{:012x}", fingerprint >> 16U);
  FindingOptions options = finding_options_from(settings);
  options.pauses_unknown = recording.may_hide_pauses;
  complete_report(report, options);
  return report;
}

}  // namespace

AggregateOptions aggregate_options_from(const Settings& settings) {
  AggregateOptions options{.bucket = settings.seconds("bucket-seconds"),
                           .catalogue = &settings.catalogue(),
                           .restart = from_seconds(settings.rules().sufficiency.restart_seconds),
                           .threads = useful_threads()};
  options.base_power_w = settings.non_negative("base-power-w").value_or(options.base_power_w);
  options.base_power_is_stated = settings.has("base-power-w");
  return options;
}

FindingOptions finding_options_from(const Settings& settings) {
  return {&settings.rules(),
          {settings.positive("peak-gflops"), settings.positive("peak-memory-gb-s")}};
}

Reports aggregate_recordings(const Settings& settings, const Operands& paths,
                             const FindTarget& find_target) {
  ProgressLine progress;
  const auto nodes = settings.parsed("nodes", expand_host_list);
  const ReadOptions options{
      settings.catalogue(),
      nodes && nodes->size() == 1 ? std::optional(nodes->front()) : std::nullopt,
      settings.parsed("start", parse_time),
      [&](const std::string& name, double share) { progress.show(name, share); },
      useful_threads(),
      memory_cap(settings),
      settings.parsed("end", parse_time),
      regions_in(settings)};
  const auto [readers, is_collection] = find_recordings({paths.begin(), paths.end()}, options);
  if (readers.size() > 1 && settings.has("job-id")) {
    throw Failure("--job-id names one job, but the input holds {}", readers.size());
  }
  if (readers.size() > 1 && settings.has("html")) {
    throw Failure("--html shows one job, but the input holds {}", readers.size());
  }
  Reports reports{.as_list = is_collection};
  std::string why_none;
  for (const auto& read : readers) {
    if (auto report = aggregate_recording(settings, read(), find_target)) {
      reports.jobs.push_back(*std::move(report));
    } else {
      why_none = report.error();
    }
  }
  if (reports.jobs.empty()) throw Failure("{}", why_none);
  return reports;
}

}  // namespace jobwarden
