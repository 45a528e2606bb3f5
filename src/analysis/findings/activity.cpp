#include "analysis/findings/activity.hpp"

#include <algorithm>
#include <cmath>

#include "model/job/pauses.hpp"

namespace jobwarden {
namespace {

// A launcher such as srun or docker uses less, while processes that are not its own do the work.
constexpr double kLauncherCpus = 0.05;
constexpr double kIdleNodePercent = 2;
constexpr double kGpuAtWorkPercent = 1;

bool has_value(float cell) { return !std::isnan(cell); }

}  // namespace

void Line::scale(double factor) {
  for (float& cell : cells) cell = static_cast<float>(cell * factor);
  mean *= factor;
  least *= factor;
  most *= factor;
}

Activity::Activity(const Aggregation& job, const Sufficiency& limits, Pauses pauses)
    : report_(job.figures), profile_(job.profile), limits_(limits) {
  if (pauses == Pauses::left_out) left_out_ = profile_.left_out;
}

double Activity::cell_seconds() const {
  return to_seconds(report_.measured_span().length()) / static_cast<double>(profile_.cells);
}

Lines Activity::select(std::string_view metric, bool with_neighbours) const {
  const auto& metrics = left_out_.empty() ? profile_.metrics : profile_.unpaused;
  const auto found = metrics.find(metric);
  const Span job = report_.measured_span();
  const auto seconds_kept = [&](Duration margin) {
    return to_seconds(job.length() - time_near(left_out_, margin, job));
  };
  if (found == metrics.end() || seconds_kept({}) < limits_.min_seconds) return {};
  // A value that only touches a pause is gone too.
  const double least_share =
      limits_.min_coverage * seconds_kept(found->second.widest_value) / to_seconds(job.length());
  Lines lines;
  for (const ProfileRow& row : found->second.rows) {
    const auto seen = static_cast<double>(std::ranges::count_if(row.cells, has_value));
    if ((row.includes_others && !with_neighbours) ||
        static_cast<double>(row.values) < limits_.min_values || row.coverage < least_share ||
        seen == 0 || seen < least_share * static_cast<double>(row.cells.size())) {
      continue;
    }
    lines.push_back({row, mean_of(row.cells)});
  }
  std::ranges::stable_sort(lines, {}, &Line::node);
  return lines;
}

Lines Activity::lines_of_own_work(std::string_view metric) const {
  const Lines either = cpu_percent(true);
  const Lines own = cpu_percent(false);
  Lines kept = lines(metric);
  std::erase_if(kept, [&](const Line& line) {
    const Line* all = line_of(either, line.node);
    const Line* ours = line_of(own, line.node);
    return all != nullptr && (ours == nullptr || ours->mean < all->mean / 2);
  });
  return kept;
}

bool Activity::speak_for_job(const Lines& lines) const {
  double nodes = 0;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (at == 0 || lines[at].node != lines[at - 1].node) ++nodes;
  }
  return nodes > 0 && nodes >= limits_.min_coverage * static_cast<double>(report_.job.nodes.size());
}

int Activity::cpus_of(const std::string& node) const {
  const auto found = profile_.cpus.find(node);
  return found == profile_.cpus.end() ? 0 : found->second;
}

Lines Activity::cpu_percent(bool generous) const {
  std::map<std::string, Line> by_node;
  const Lines system = lines("cpu_usage_system");
  for (Line& line : lines("cpu_usage_user")) {
    if (const Line* kernel = line_of(system, line.node)) {
      std::ranges::transform(line.cells, kernel->cells, line.cells.begin(), std::plus{});
      line.mean += kernel->mean;
    } else if (report_.metric("cpu_usage_system") != nullptr) {
      continue;
    }
    by_node[line.node] = line;
  }
  for (Line& own : lines("job_cpu_cores")) {
    const auto whole = by_node.find(own.node);
    const int cpus = cpus_of(own.node);
    if (own.mean < kLauncherCpus) {
      // The node's work may be the job's or a neighbour's, so it is only an upper bound.
      if (!generous && whole != by_node.end() && whole->second.mean > kIdleNodePercent)
        by_node.erase(whole);
      continue;
    }
    if (cpus == 0) continue;
    own.scale(100.0 / cpus);
    if (whole == by_node.end() || !generous || own.mean > whole->second.mean)
      by_node[own.node] = own;
  }
  Lines percent;
  for (auto& [node, line] : by_node) percent.push_back(std::move(line));
  return percent;
}

bool Activity::may_use_gpus() const {
  const Lines gpus = lines("gpu_utilization");
  return std::ssize(gpus) < profile_.gpus ||
         std::ranges::any_of(gpus, [](const Line& gpu) { return gpu.mean >= kGpuAtWorkPercent; });
}

const Line* line_of(const Lines& lines, const std::string& node) {
  const auto found = std::ranges::lower_bound(lines, node, {}, &Line::node);
  return found != lines.end() && found->node == node ? &*found : nullptr;
}

double mean_of(const Lines& lines) {
  double sum = 0;
  for (const Line& line : lines) sum += line.mean;
  return sum / static_cast<double>(lines.size());
}

double quantile_of(std::span<const float> cells, double fraction) {
  Cells values;
  std::ranges::copy_if(cells, std::back_inserter(values), has_value);
  if (values.empty()) return std::nan("");
  const auto rank = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, rank);
  return *rank;
}

}  // namespace jobwarden
