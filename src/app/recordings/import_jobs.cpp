#include "app/recordings/import_jobs.hpp"

#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

/// The run with that name, or else the newest jobs with that id that have times of their own.
std::vector<Job> jobs_meant(const RecordingRequest& request, Store& known) {
  if (!request.job_id) return {};
  constexpr int kMostLookedAt = 100;
  auto found = known.find({.run = request.job_id, .limit = 1}, Detail::without_plots);
  if (found.empty()) {
    found = known.find({.id = request.job_id,
                        .cluster = request.labels.cluster,
                        .since = request.start,
                        .until = request.end,
                        .limit = kMostLookedAt},
                       Detail::without_plots);
  }
  std::vector<Job> jobs;
  for (JobReport& report : found) {
    if (report.job.run || report.job.state != JobState::unknown)
      jobs.push_back(std::move(report.job));
  }
  return jobs;
}

std::string name_of_last(Store& known) {
  const auto rows = known.list({.limit = 1});
  if (rows.empty()) throw Failure(ErrorKind::not_found, "no job is stored yet");
  return rows.front().job.run.value_or(rows.front().job.id);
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

std::optional<ImportTarget> target_among(const std::vector<Job>& candidates, const Job& job,
                                         Store& known, Saving how,
                                         const std::function<void(const std::string&)>& remark) {
  auto target = known.target_of_import(job, how);
  if (!target &&
      std::ranges::any_of(candidates, [](const Job& one) { return one.run.has_value(); })) {
    remark(fmt::format(
        "these readings are {}, which fits none of the runs with the id {}, so they are "
        "kept as another job; a run's name as --job-id picks one",
        when_and_where(job), excerpt(job.id)));
  }
  return target;
}

}  // namespace

Reports aggregate_for_import(RecordingRequest request, Store& known, Saving how,
                             const std::function<void(const std::string&)>& remark) {
  if (request.job_id == "last") request.job_id = name_of_last(known);
  const auto candidates = jobs_meant(request, known);
  const auto meant = candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
  const bool names_a_run = meant && meant->run == request.job_id;
  if (meant) complete_from(*meant, request);
  return aggregate_recordings(request, [&](Job& job, SampleSet& samples) {
    if (!meant) return target_among(candidates, job, known, how, remark);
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
