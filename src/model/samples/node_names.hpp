#pragma once

#include <optional>
#include <string>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Makes `n1.cluster` and `n1` one node, unless `n1` could also be another. Call before sorting.
void merge_node_aliases(SampleSet& samples);

/// The name under which the samples have this node, if they have exactly one that it can be.
std::optional<std::string> find_node(const SampleSet& samples, const std::string& name);

}  // namespace jobwarden
