#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/findings/activity.hpp"

namespace jobwarden {

struct Evidence {
  std::map<std::string, double> numbers;
  std::map<std::string, std::string> words;  ///< For the message alone.
  std::vector<std::string> where;            ///< The worst first.
};

/// Nothing if the job lacks the data.
using Examined = std::optional<Evidence>;
using RuleThresholds = std::map<std::string, double>;

/// Measures something of a job, for a rule's condition to decide on.
struct Examination {
  std::string_view name;
  Examined (*measure)(const Activity&, const RuleThresholds&);
  std::string_view thresholds;  ///< Those it reads, between spaces.
  std::string_view evidence;    ///< The numbers that it gives, likewise.
  std::string_view words;       ///< What it gives for the message alone.
};

/// Null if there is none. The empty name is that of rules on plain metrics.
const Examination* find_examination(std::string_view name);

namespace examine {

// examine_use.cpp
Examined idle_gpus(const Activity& job, const RuleThresholds& limits);
Examined gpu_use(const Activity& job, const RuleThresholds& limits);
Examined idle_nodes(const Activity& job, const RuleThresholds& limits);
Examined cpu_use(const Activity& job, const RuleThresholds& limits);
Examined busy_cpus(const Activity& job, const RuleThresholds& limits);
Examined system_time(const Activity& job, const RuleThresholds& limits);

// examine_progress.cpp
/// By its line's name, the work of each node or GPU over that of the median one.
std::map<std::string, double> paces(const Activity& job);
Examined lagging(const Activity& job, const RuleThresholds& limits);
Examined leading(const Activity& job, const RuleThresholds& limits);
Examined stall(const Activity& job, const RuleThresholds& limits);

// examine_memory.cpp
Examined memory_peak(const Activity& job, const RuleThresholds& limits);
Examined memory_growth(const Activity& job, const RuleThresholds& limits);
Examined roofline(const Activity& job, const RuleThresholds& limits);

// examine_request.cpp
Examined memory_request(const Activity& job, const RuleThresholds& limits);
Examined time_request(const Activity& job, const RuleThresholds& limits);

// examine_heat.cpp
Examined guard(const Activity& job, const RuleThresholds& limits);
Examined throttling(const Activity& job, const RuleThresholds& limits);
Examined hot_gpu(const Activity& job, const RuleThresholds& limits);

// examine_gpus.cpp
Examined gpu_faults(const Activity& job, const RuleThresholds& limits);
Examined gpu_depth(const Activity& job, const RuleThresholds& limits);
Examined tensor_use(const Activity& job, const RuleThresholds& limits);
Examined gpu_feeding(const Activity& job, const RuleThresholds& limits);
Examined gpu_memory(const Activity& job, const RuleThresholds& limits);
Examined power_limit(const Activity& job, const RuleThresholds& limits);

inline double count_of(const auto& items) { return static_cast<double>(items.size()); }

inline std::vector<std::string> names_of(const Lines& lines) {
  std::vector<std::string> names;
  for (const Line& line : lines) names.push_back(line.name);
  return names;
}

}  // namespace examine
}  // namespace jobwarden
