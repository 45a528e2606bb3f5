#pragma once

#include <memory>
#include <optional>

#include "job/job_report.hpp"
#include "samples/catalogue.hpp"
#include "samples/sample_set.hpp"

namespace jobwarden {

struct AggregateOptions {
  std::optional<Duration> bucket;
  double base_power_w = 220;
  const Catalogue* catalogue = &Catalogue::built_in();
  GuardHistory guard;  ///< For the report, and so that findings can leave out the pauses.
  Duration restart = std::chrono::minutes(1);  ///< What a job needs to recover from a pause.
};

/// Takes a job's nodes one at a time, and keeps only a few numbers for each series and a row of
/// the profile for each node or GPU.
class Aggregator {
 public:
  /// `input` has to outlive this, and may gain warnings and reasons until finish().
  Aggregator(const InputFacts& input, const Job& job, const AggregateOptions& options);
  ~Aggregator();

  /// Each of the job's nodes that has samples, once. Needs sorted readings.
  void add(const std::string& name, const NodeSamples& node);
  JobReport finish() &&;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The metrics and energy of the job's nodes during its span. Needs sorted readings.
JobReport aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options);

}  // namespace jobwarden
