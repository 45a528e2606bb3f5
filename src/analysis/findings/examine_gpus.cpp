// What a job's GPUs really did, and what went wrong with them.
#include <algorithm>
#include <set>

#include "analysis/findings/examinations.hpp"
#include "base/core/text.hpp"
#include "model/job/faults.hpp"

namespace jobwarden::examine {
namespace {

const Line* line_named(const Lines& lines, const std::string& name) {
  const auto found = std::ranges::find(lines, name, &Line::name);
  return found == lines.end() ? nullptr : &*found;
}

/// Without the idle cards, which have a rule of their own. Empty unless it is known of most others.
Lines of_gpus_in_use(const Activity& job, std::string_view metric) {
  constexpr double kInUsePercent = 1;
  std::set<std::string> in_use;
  for (const Line& gpu : job.lines("gpu_utilization")) {
    if (gpu.mean >= kInUsePercent) in_use.insert(gpu.name);
  }
  Lines lines = job.lines(metric);
  std::erase_if(lines, [&](const Line& gpu) { return !in_use.contains(gpu.name); });
  if (2 * lines.size() <= in_use.size()) lines.clear();
  return lines;
}

std::string the_gpus(const Lines& gpus) {
  return gpus.size() == 1 ? "GPU" : counted(gpus.size(), "GPU");
}

std::string blame_in_words(Blame blame) {
  constexpr auto kWords =
      name_values<Blame>("It is not known whether the program or the card is to blame",
                         "The program is to blame, unless another was using that GPU too",
                         "The card is to blame, not the program");
  return std::string(kWords(blame));
}

}  // namespace

Examined gpu_faults(const Activity& job, const RuleThresholds& /*limits*/) {
  const GuardHistory& guard = job.report().guard;
  const GuardEvent* gravest = gravest_fault(guard);
  if (gravest == nullptr) return std::nullopt;
  const GpuFault fault = gravest->fault.value_or(GpuFault{});
  Evidence evidence{{{"faults", 0},
                     {"needs_reset", fault.needs_reset() ? 1 : 0},
                     {"after_s", to_seconds(gravest->time - job.report().job.span.start)}},
                    {{"fault", fault_in_words(*gravest)},
                     {"blame", blame_in_words(fault.blame())},
                     {"remedy", fault.what_to_do()}},
                    {card_of(*gravest)}};
  if (const auto xid = fault.xid()) evidence.numbers["xid"] = *xid;
  std::set<std::string> cards{card_of(*gravest)};
  for (const GuardEvent& event : guard.events) {
    if (!event.fault) continue;
    ++evidence.numbers["faults"];
    if (cards.insert(card_of(event)).second) evidence.where.push_back(card_of(event));
  }
  const auto others = static_cast<std::size_t>(evidence.numbers["faults"]) - 1;
  evidence.words["others"] =
      others == 0 ? "" : fmt::format(", beside {}", counted(others, "other fault"));
  return evidence;
}

Examined gpu_depth(const Activity& job, const RuleThresholds& /*limits*/) {
  const Lines cores = of_gpus_in_use(job, "gpu_sm_activity");
  if (cores.empty()) return std::nullopt;
  return Evidence{{{"gpu_percent", mean_of(of_gpus_in_use(job, "gpu_utilization"))},
                   {"sm_percent", mean_of(cores)}},
                  {{"of_gpus", the_gpus(cores)}}};
}

Examined tensor_use(const Activity& job, const RuleThresholds& limits) {
  const Lines tensor = of_gpus_in_use(job, "gpu_tensor_activity");
  auto evidence = gpu_depth(job, limits);
  if (!evidence || tensor.empty()) return std::nullopt;
  // A simulation in double precision has no use for the advice.
  if (mean_of(of_gpus_in_use(job, "gpu_fp64_activity")) > limits.at("unless_fp64_above_percent"))
    return std::nullopt;
  evidence->numbers["tensor_percent"] = std::ranges::max(tensor, {}, &Line::mean).mean;
  return evidence;
}

Examined gpu_feeding(const Activity& job, const RuleThresholds& /*limits*/) {
  const Lines gpus = of_gpus_in_use(job, "gpu_utilization");
  Lines nodes = job.cpu_percent(false);
  std::set<std::string> with_gpus;
  for (const Line& gpu : gpus) with_gpus.insert(gpu.node);
  std::erase_if(nodes, [&](const Line& node) { return !with_gpus.contains(node.node); });
  if (gpus.empty() || 2 * nodes.size() <= with_gpus.size()) return std::nullopt;
  return Evidence{{{"gpu_percent", mean_of(gpus)}, {"cpu_percent", mean_of(nodes)}},
                  {{"of_gpus", the_gpus(gpus)}}};
}

Examined gpu_memory(const Activity& job, const RuleThresholds& /*limits*/) {
  const Lines used = of_gpus_in_use(job, "gpu_memory_used");
  const Lines totals = job.lines("gpu_memory_total");
  const MetricSummary* summary = job.report().metric("gpu_memory_used");
  if (used.empty() || summary == nullptr) return std::nullopt;
  Evidence evidence{{{"used_percent", -1}}};
  for (const Line& gpu : used) {
    const Line* total = line_named(totals, gpu.name);
    if (total == nullptr || total->mean <= 0) return std::nullopt;
    // A cell's mean can hide a short peak, which the summary has.
    const double peak = std::max(quantile_of(gpu.cells, 1), summary->statistics.max_p90);
    if (const double percent = 100 * peak / total->mean;
        percent > evidence.numbers["used_percent"]) {
      evidence.numbers = {
          {"used_percent", percent}, {"used_gb", peak / 1e9}, {"total_gb", total->mean / 1e9}};
    }
  }
  return evidence;
}

Examined power_limit(const Activity& job, const RuleThresholds& limits) {
  Lines gpus = of_gpus_in_use(job, "gpu_power_throttle");
  // With --cap-power the limit is the guard's doing, and the report says so.
  if (gpus.empty() || !job.report().guard.cappings.empty()) return std::nullopt;
  std::ranges::stable_sort(gpus, std::greater{}, &Line::mean);
  const Lines caps = job.lines("gpu_power_limit");
  const Line* cap = line_named(caps, gpus.front().name);
  Evidence evidence{{{"throttled_percent", gpus.front().mean}},
                    {{"limit", cap == nullptr ? "" : fmt::format(" of {:.0f} W", cap->mean)}}};
  if (cap != nullptr) evidence.numbers["limit_w"] = cap->mean;
  std::erase_if(gpus, [&](const Line& gpu) { return gpu.mean <= limits.at("above_percent"); });
  evidence.where = names_of(gpus);
  return evidence;
}

}  // namespace jobwarden::examine
