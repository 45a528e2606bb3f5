#pragma once

#include <memory>
#include <optional>

#include "model/job/aggregation.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/node_types.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

struct AggregateOptions {
  std::optional<Duration> bucket;
  double base_power_w = 220;
  bool base_power_is_stated = false;
  const Catalogue* catalogue = &Catalogue::built_in();
  GuardHistory guard;  ///< For the report, and so that findings can leave out the pauses.
  Duration restart = std::chrono::minutes(1);  ///< What a job needs to recover from a pause.
  std::size_t threads = 1;  ///< Each holds one node's readings. The figures are the same with any.
  const NodeTypes* node_types =
      nullptr;  ///< Their base power and peaks take the place of the general ones.
};

/// A node that is next to be aggregated.
struct PendingNode {
  std::string name;
  /// Gives its sorted readings, while other threads do so for other nodes.
  std::function<std::shared_ptr<const NodeSamples>()> load;
  /// These are given them too, perhaps on other threads.
  std::vector<std::function<void(const NodeSamples&)>> also;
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
  /// Likewise all those that `next` gives, on several threads. Its calls do not overlap.
  void add_all(const std::function<std::optional<PendingNode>()>& next);
  Aggregation finish() &&;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// The metrics and energy of the job's nodes during its span. Needs sorted readings. If asked,
/// also gives the fingerprint of those nodes.
Aggregation aggregate(const SampleSet& samples, const Job& job, const AggregateOptions& options,
                      std::uint64_t* fingerprint_of_nodes = nullptr);

}  // namespace jobwarden
