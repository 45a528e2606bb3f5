// How much memory a job used, and how fast.

#include <algorithm>

#include "analysis/findings/examinations.hpp"

namespace jobwarden::examine {
namespace {

constexpr double kGiga = 1e9;

/// In bytes: the job's own, else what its nodes could not make available. MemFree is of no use
/// here, since file caches take it to nothing on any node that reads or writes.
Lines memory_in_use(const Activity& job) {
  if (job.report().metric("job_memory") != nullptr) return job.lines("job_memory");
  const Lines totals = job.lines("mem_total");
  Lines used;
  for (Line& node : job.lines("mem_available")) {
    const Line* total = line_of(totals, node.node);
    if (total == nullptr) continue;
    for (float& cell : node.cells) cell = static_cast<float>(total->mean - cell);
    used.push_back(std::move(node));
  }
  return used;
}

std::optional<std::map<std::string, double>> growth_of(const Cells& cells, double cell_seconds) {
  // The first stretch is left out: every job fills its memory at the start.
  constexpr std::size_t kStretches = 9;
  const std::size_t width = cells.size() / kStretches;
  std::vector<double> means;
  for (std::size_t from = cells.size() - (kStretches - 1) * width; from < cells.size();
       from += width)
    means.push_back(mean_of(std::span(cells).subspan(from, width)));
  if (!std::ranges::all_of(means, [](double mean) { return mean > 0; })) return std::nullopt;
  const double growth = means.back() - means.front();
  const double steps = count_of(means) - 1;
  double least_step = growth;
  for (std::size_t at = 1; at < means.size(); ++at)
    least_step = std::min(least_step, means[at] - means[at - 1]);
  const double hours = steps * static_cast<double>(width) * cell_seconds / 3600;
  return {{{"steadiness", growth > 0 ? least_step * steps / growth : 0},
           {"growth_gb", growth / kGiga},
           {"growth_percent", 100 * growth / means.front()},
           {"from_gb", means.front() / kGiga},
           {"to_gb", means.back() / kGiga},
           {"gb_per_hour", growth / kGiga / hours}}};
}

}  // namespace

Examined memory_peak(const Activity& job, const RuleThresholds& /*limits*/) {
  const Lines own = job.lines("job_memory");
  const Lines available = job.lines_with_neighbours("mem_available");
  const bool own_is_measured = job.report().metric("job_memory") != nullptr;
  Examined fullest;
  const auto consider = [&](double used, const Line& total, const char* memory) {
    const double percent = 100 * used / total.mean;
    if (fullest && percent <= fullest->numbers["used_percent"]) return;
    fullest = Evidence{
        {{"used_percent", percent}, {"used_gb", used / kGiga}, {"total_gb", total.mean / kGiga}},
        {{"memory", memory}},
        {total.name}};
  };
  for (const Line& total : job.lines_with_neighbours("mem_total")) {
    const Line* left = line_of(available, total.node);
    if (left == nullptr || total.mean <= 0) continue;
    double used = total.mean - left->least;
    if (own_is_measured || left->includes_others) {
      const Line* ours = line_of(own, total.node);
      if (ours == nullptr) continue;
      // The node's figure counts only if it is mostly the job's doing.
      const double peak = quantile_of(ours->cells, 1);
      if (peak < 0.8 * used) used = peak;
    }
    consider(used, total, "Memory");
  }
  for (const Line& limit : job.lines("job_memory_limit")) {
    if (const Line* ours = line_of(own, limit.node); ours != nullptr && limit.mean > 0)
      consider(quantile_of(ours->cells, 1), limit, "The job's memory limit");
  }
  return fullest;
}

Examined memory_growth(const Activity& job, const RuleThresholds& /*limits*/) {
  Examined fastest;
  const auto rank = [](const std::map<std::string, double>& growth) {
    return std::max(0.0, growth.at("steadiness")) * growth.at("growth_gb");
  };
  for (const Line& node : memory_in_use(job)) {
    const auto growth = growth_of(node.cells, job.cell_seconds());
    if (growth && (!fastest || rank(*growth) > rank(fastest->numbers)))
      fastest = Evidence{*growth, {}, {node.name}};
  }
  return fastest;
}

Examined roofline(const Activity& job, const RuleThresholds& /*limits*/) {
  const auto peak = job.report().plots.peaks.memory_gb_s;
  Lines nodes = job.lines_of_own_work("mem_bandwidth");
  if (!peak || !job.speak_for_job(nodes)) return std::nullopt;
  for (Line& node : nodes) node.scale(node.series);
  const double rate = mean_of(nodes) / kGiga;
  return Evidence{
      {{"gb_per_s", rate}, {"peak_gb_per_s", *peak}, {"bandwidth_percent", 100 * rate / *peak}}};
}

}  // namespace jobwarden::examine
