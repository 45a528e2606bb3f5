#pragma once

#include <set>

#include "analysis/input/json_input.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// What an archived job held of the nodes that it shared. meta.json lists its hardware threads and
/// accelerators, and the cluster.json above it says how many threads a node has.
class ArchivedShare {
 public:
  ArchivedShare() = default;
  explicit ArchivedShare(const Json& meta);

  /// Whether the series is of a thread or an accelerator that is known to be another job's.
  bool is_of_others(const std::string& host, std::string_view scope, const Json& series,
                    const Json& all_series) const;

  /// Gives each node its share, or marks the shares as unknown. `power` is the archive's name for
  /// the sockets' power, and `power_scope` the finest that it has that in.
  void apply(const Path& folder, const std::string& power, Scope power_scope,
             SampleSet& samples) const;

 private:
  struct Held {
    std::size_t thread_count = 0;  // Known also where the threads are not listed.
    std::set<std::string> threads;
    std::set<std::string> accelerators;
  };

  bool is_shared_ = false;
  std::string sub_cluster_;
  std::size_t accelerator_count_ = 0;
  ByName<Held> held_;
};

}  // namespace jobwarden
