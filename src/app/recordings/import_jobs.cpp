#include "app/recordings/import_jobs.hpp"

#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

/// The run with that name, or the one job with that id that has times of its own.
std::optional<Job> job_meant(const RecordingRequest& request, Store& known) {
  if (!request.job_id) return std::nullopt;
  auto found = known.find({.run = request.job_id, .limit = 1}, Detail::without_plots);
  if (found.empty()) {
    found = known.find({.id = request.job_id,
                        .cluster = request.labels.cluster,
                        .since = request.start,
                        .until = request.end,
                        .limit = 2},
                       Detail::without_plots);
  }
  if (found.size() != 1 || (!found.front().job.run && found.front().job.state == JobState::unknown))
    return std::nullopt;
  return found.front().job;
}

/// What the files leave open is as the record has it.
void complete_from(const Job& meant, RecordingRequest& request) {
  ReadOptions& reading = request.reading;
  if (!request.nodes && meant.nodes.size() == 1) reading.usual_node = meant.nodes.front();
  if (!request.start && !request.end) {
    reading.start = meant.span.start;
    reading.end = meant.span.end;
  }
  request.usual_labels.cluster = meant.cluster;
}

/// A log may have n1.example.org for the record's n1.
void rename_nodes_as(const Job& meant, Job& job, SampleSet& samples) {
  for (const std::string& stored : meant.nodes) {
    const auto found = find_node(samples, stored);
    if (!found || *found == stored) continue;
    auto node = samples.nodes.extract(*found);
    node.key() = stored;
    samples.nodes.insert(std::move(node));
    std::ranges::replace(job.nodes, *found, stored);
  }
}

std::string when_and_where(const Job& job) {
  return fmt::format("from {} to {} on {} of {}", format_utc(job.span.start),
                     format_utc(job.span.end), name_some(job.nodes), job.cluster);
}

}  // namespace

Reports aggregate_for_import(RecordingRequest request, Store& known, Saving how,
                             const std::function<void(const std::string&)>& remark) {
  const auto meant = job_meant(request, known);
  const bool names_a_run = meant && meant->run == request.job_id;
  if (meant) complete_from(*meant, request);
  return aggregate_recordings(request, [&](Job& job, SampleSet& samples) {
    if (!meant) return known.target_of_import(job, how);
    rename_nodes_as(*meant, job, samples);
    const auto is_its_node = [&](const auto& node) {
      return std::ranges::count(meant->nodes, node) > 0;
    };
    if (names_a_run) job.cluster = meant->cluster;
    const bool fits = job.cluster == meant->cluster && job.span.start <= meant->span.end &&
                      job.span.end >= meant->span.start &&
                      std::ranges::any_of(job.nodes, is_its_node);
    if (!fits) {
      const std::string misfit =
          fmt::format("{} ran {}, but these readings are {}", excerpt(job.id),
                      when_and_where(*meant), when_and_where(job));
      if (names_a_run)
        throw Failure(ErrorKind::refused, "{}; check --timezone, or give another --job-id", misfit);
      remark(misfit + ", so they are kept as another job");
    }
    if (names_a_run) {
      job.id = meant->id;
      job.run = meant->run;
    }
    return known.target_of_import(job, how);
  });
}

}  // namespace jobwarden
