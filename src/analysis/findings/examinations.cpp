#include "analysis/findings/examinations.hpp"

#include <algorithm>
#include <array>

namespace jobwarden {
namespace {

Examined no_evidence(const Activity& /*job*/, const RuleThresholds& /*limits*/) {
  return Evidence{};
}

constexpr std::string_view kOfOutliers = "outliers value typical difference_percent";
constexpr std::string_view kWordsOfOutliers = "where worst signal unit member";
constexpr std::string_view kIdleGpuLimits = "idle_below_percent never_above_percent";

// clang-format off
constexpr auto kExaminations = std::to_array<Examination>({
  {"", no_evidence, "", "", ""},
  {"idle_gpus", examine::idle_gpus, kIdleGpuLimits, "idle_gpus gpus idle_percent observed_s", "where of_gpus"},
  {"gpu_use", examine::gpu_use, kIdleGpuLimits, "gpu_percent gpus", "of_gpus"},
  {"idle_nodes", examine::idle_nodes, "idle_below_percent working_above_percent", "idle_nodes working_nodes nodes idle_percent working_percent", "where busy"},
  {"cpu_use", examine::cpu_use, "", "cpu_percent", "busy"},
  {"busy_cpus", examine::busy_cpus, "", "cpus busy_cpus most_busy_cpus", "on_node"},
  {"system_time", examine::system_time, "", "system_percent percent_of_busy", ""},
  {"lagging", examine::lagging, "by_percent", kOfOutliers, kWordsOfOutliers},
  {"leading", examine::leading, "by_percent", kOfOutliers, kWordsOfOutliers},
  {"stall", examine::stall, "quiet_below_percent", "stall_s stall_percent began_s before during", "signal unit"},
  {"memory_peak", examine::memory_peak, "", "used_percent used_gb total_gb", "where memory"},
  {"memory_growth", examine::memory_growth, "", "steadiness growth_gb growth_percent from_gb to_gb gb_per_hour", "where"},
  {"roofline", examine::roofline, "", "gb_per_s peak_gb_per_s bandwidth_percent", ""},
  {"memory_request", examine::memory_request, "", "requested_gb used_gb used_percent", "of_node line"},
  {"time_request", examine::time_request, "", "requested_s used_s used_percent", "line"},
  {"guard", examine::guard, "", "unacknowledged_kills pause_events paused_s paused_percent", "kills pauses simulated"},
  {"throttling", examine::throttling, "above_percent", "throttled_percent", "where worst others"},
  {"hot_gpu", examine::hot_gpu, "equal_power_percent from_c above_c", "excess_c temperature_c power_w", "where worst others"},
  {"gpu_faults", examine::gpu_faults, "", "faults needs_reset after_s xid", "where worst fault blame remedy others"},
  {"gpu_depth", examine::gpu_depth, "", "gpu_percent sm_percent", "of_gpus"},
  {"tensor_use", examine::tensor_use, "unless_fp64_above_percent", "gpu_percent sm_percent tensor_percent", "of_gpus"},
  {"gpu_feeding", examine::gpu_feeding, "", "gpu_percent cpu_percent", "of_gpus"},
  {"gpu_memory", examine::gpu_memory, "", "used_percent used_gb total_gb", ""},
  {"power_limit", examine::power_limit, "above_percent", "throttled_percent limit_w", "where worst limit"},
});
// clang-format on

}  // namespace

const Examination* find_examination(std::string_view name) {
  const auto* found = std::ranges::find(kExaminations, name, &Examination::name);
  return found == kExaminations.end() ? nullptr : found;
}

}  // namespace jobwarden
