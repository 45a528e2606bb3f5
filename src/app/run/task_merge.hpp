#pragma once

#include <set>
#include <span>

#include "model/samples/sample_set.hpp"

namespace jobwarden {

struct TaskSamples {
  Span span;
  NodeSamples samples;  ///< Sorted.
  std::set<std::string, std::less<>> cpus;
  ByName<std::string> gpu_uuids;   ///< By id.
  std::map<Time, Duration> steps;  ///< Its sample interval, from each widening on.
};

/// One node's readings from those of its tasks. What each measured of its own processes is added
/// up, a GPU counts once, and CPUs that no task had are left out. The share is not set.
/// The sums have a reading each `step`, and follow the task whose interval widens the most.
NodeSamples merge_tasks(std::span<const TaskSamples> tasks, Duration step);

}  // namespace jobwarden
