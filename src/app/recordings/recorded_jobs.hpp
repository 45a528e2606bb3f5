#pragma once

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/fetch/prometheus_api.hpp"
#include "analysis/findings/findings.hpp"
#include "analysis/import/recordings.hpp"
#include "storage/store/store.hpp"

namespace jobwarden {

struct JobLabels {
  std::optional<std::string> cluster;
  std::optional<std::string> user;
  std::optional<std::string> project;
};

/// Which readings of some files make a job, and what it is called.
struct RecordingRequest {
  std::vector<Path> paths;
  ReadOptions reading;
  std::optional<std::string> job_id;
  std::optional<std::vector<std::string>> nodes;
  std::optional<Time> start;
  std::optional<Time> end;
  JobLabels labels;        ///< They overrule the input's.
  JobLabels usual_labels;  ///< For an input that describes no job.
  AggregateOptions aggregate;
  FindingOptions findings;
  /// If set, one job is all that the input may hold, and this says what asks for that.
  std::string one_job_because;
  std::optional<PrometheusSettings> prometheus;  ///< Instead of the paths.
};

/// The stored record that a job's figures are to join, if any. It may complete the job's identity,
/// and give the samples' nodes the names that they have in the store.
using FindTarget = std::function<std::optional<ImportTarget>(Job&, SampleSet&)>;

/// Reads and aggregates each job that the request selects.
Reports aggregate_recordings(const RecordingRequest& request,
                             const FindTarget& find_target = nullptr);

}  // namespace jobwarden
