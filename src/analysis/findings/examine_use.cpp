// Whether the GPUs, nodes and CPUs that a job held were used.

#include <algorithm>
#include <cmath>

#include "analysis/findings/examinations.hpp"
#include "base/core/text.hpp"

namespace jobwarden::examine {
namespace {

bool is_idle_gpu(const Line& gpu, const RuleThresholds& limits) {
  return gpu.mean < limits.at("idle_below_percent") &&
         quantile_of(gpu.cells, 1) <= limits.at("never_above_percent");
}

/// Archives often lack the system time, and then say less.
std::string busy_word(const Activity& job) {
  const bool knows_kernel = job.report().metric("cpu_usage_system") != nullptr ||
                            job.report().metric("cpu_usage_user") == nullptr;
  return knows_kernel ? "busy" : "in user code";
}

/// Empty if the job may be one that leaves its work to GPUs.
Lines cpu_percent_of_cpu_job(const Activity& job, bool generous) {
  Lines nodes = job.may_use_gpus() ? Lines() : job.cpu_percent(generous);
  if (!job.speak_for_job(nodes)) nodes.clear();
  return nodes;
}

}  // namespace

Examined idle_gpus(const Activity& job, const RuleThresholds& limits) {
  Lines idle = job.lines("gpu_utilization");
  if (idle.empty()) return std::nullopt;
  const std::size_t gpus = job.profile().gpus;
  std::erase_if(idle, [&](const Line& gpu) { return !is_idle_gpu(gpu, limits); });
  if (idle.empty()) return Evidence{{{"idle_gpus", 0}}};
  const auto seen =
      std::ranges::count_if(idle.front().cells, [](float cell) { return !std::isnan(cell); });
  return Evidence{{{"idle_gpus", count_of(idle)},
                   {"gpus", static_cast<double>(gpus)},
                   {"idle_percent", mean_of(idle)},
                   {"observed_s", static_cast<double>(seen) * job.cell_seconds()}},
                  {{"of_gpus", counted(gpus, "GPU")}},
                  names_of(idle)};
}

Examined gpu_use(const Activity& job, const RuleThresholds& limits) {
  Lines used = job.lines("gpu_utilization");
  // The cards without enough data may be the busy ones.
  constexpr double kShareOfCards = 0.8;
  if (count_of(used) < kShareOfCards * static_cast<double>(job.profile().gpus)) return std::nullopt;
  std::erase_if(used, [&](const Line& gpu) { return is_idle_gpu(gpu, limits); });
  if (used.empty()) return std::nullopt;
  return Evidence{{{"gpu_percent", mean_of(used)}, {"gpus", count_of(used)}},
                  {{"of_gpus", used.size() == 1 ? "GPU" : counted(used.size(), "GPU")}}};
}

Examined idle_nodes(const Activity& job, const RuleThresholds& limits) {
  const Lines nodes = job.cpu_percent();
  if (nodes.size() < 2) return std::nullopt;
  std::map<std::string, double> busiest_gpu;
  for (const Line& gpu : job.lines("gpu_utilization"))
    busiest_gpu[gpu.node] = std::max(busiest_gpu[gpu.node], gpu.mean);
  Lines idle;
  Lines working;
  for (const Line& node : nodes) {
    const bool gpus_known = busiest_gpu.contains(node.node) || job.profile().gpus == 0;
    const double percent = std::max(node.mean, busiest_gpu[node.node]);
    if (percent > limits.at("working_above_percent")) working.push_back(node);
    if (percent < limits.at("idle_below_percent") && gpus_known) idle.push_back(node);
  }
  return Evidence{{{"idle_nodes", count_of(idle)},
                   {"working_nodes", count_of(working)},
                   {"nodes", count_of(job.report().job.nodes)},
                   {"idle_percent", mean_of(idle)},
                   {"working_percent", mean_of(working)}},
                  {{"busy", busy_word(job)}},
                  names_of(idle)};
}

Examined cpu_use(const Activity& job, const RuleThresholds& /*limits*/) {
  const Lines nodes = cpu_percent_of_cpu_job(job, true);
  if (nodes.empty()) return std::nullopt;
  return Evidence{{{"cpu_percent", mean_of(nodes)}}, {{"busy", busy_word(job)}}};
}

Examined busy_cpus(const Activity& job, const RuleThresholds& /*limits*/) {
  Lines nodes = cpu_percent_of_cpu_job(job, false);
  if (nodes.empty()) return std::nullopt;
  for (Line& node : nodes) {
    if (job.cpus_of(node.node) == 0) return std::nullopt;
    node.scale(job.cpus_of(node.node) / 100.0);
  }
  const Line& busiest = *std::ranges::max_element(nodes, {}, &Line::mean);
  return Evidence{{{"cpus", job.cpus_of(busiest.node)},
                   {"busy_cpus", busiest.mean},
                   {"most_busy_cpus", quantile_of(busiest.cells, 0.95)}},
                  {{"on_node", nodes.size() > 1 ? " on the busiest node" : ""}}};
}

Examined system_time(const Activity& job, const RuleThresholds& /*limits*/) {
  // A node that no scheduler divides can still have other users.
  constexpr double kOwnShareOfWork = 0.8;
  const Lines user = job.lines("cpu_usage_user");
  const Lines own = job.lines("job_cpu_cores");
  Lines system;
  double busy = 0;
  for (const Line& kernel : job.lines("cpu_usage_system")) {
    const Line* program = line_of(user, kernel.node);
    if (program == nullptr) continue;
    const double percent = program->mean + kernel.mean;
    const Line* ours = line_of(own, kernel.node);
    if (job.report().metric("job_cpu_cores") != nullptr &&
        (ours == nullptr ||
         ours->mean < kOwnShareOfWork * percent / 100 * job.cpus_of(kernel.node)))
      continue;
    system.push_back(kernel);
    busy += percent;
  }
  if (!job.speak_for_job(system) || busy <= 0) return std::nullopt;
  return Evidence{{{"system_percent", mean_of(system)},
                   {"percent_of_busy", 100 * mean_of(system) * count_of(system) / busy}}};
}

}  // namespace jobwarden::examine
