#include "findings/activity.hpp"

#include <algorithm>
#include <cmath>

namespace jobwarden {
namespace {

// A launcher such as srun or docker uses less, while processes that are not its own do the work.
constexpr double kLauncherCpus = 0.05;
constexpr double kGpuAtWorkPercent = 1;

bool has_value(float cell) { return !std::isnan(cell); }

}  // namespace

void Line::scale(double factor) {
  for (float& cell : cells) cell = static_cast<float>(cell * factor);
  mean *= factor;
  least *= factor;
}

Activity::Activity(const JobReport& report, const Sufficiency& limits,
                   std::span<const Span> left_out)
    : report_(report), limits_(limits), left_out_(left_out) {}

double Activity::cell_seconds() const {
  return to_seconds(report_.job.span.length()) / static_cast<double>(report_.profile.cells);
}

std::vector<bool> Activity::cells_left_out(Duration margin) const {
  std::vector<bool> left_out(report_.profile.cells);
  const auto cell_at = [&](Time time) {
    const double cell = to_seconds(time - report_.job.span.start) / cell_seconds();
    return static_cast<std::size_t>(
        std::clamp(cell, 0.0, static_cast<double>(left_out.size() - 1)));
  };
  for (const Span& span : left_out_) {
    const std::size_t last = cell_at(span.end + from_seconds(limits_.restart_seconds) + margin);
    for (std::size_t cell = cell_at(span.start - margin); cell <= last; ++cell)
      left_out[cell] = true;
  }
  return left_out;
}

Lines Activity::select(std::string_view metric, bool with_neighbours) const {
  const auto found = report_.profile.metrics.find(metric);
  if (found == report_.profile.metrics.end()) return {};
  const auto left_out = cells_left_out(found->second.widest_value);
  const auto kept = static_cast<double>(std::count(left_out.begin(), left_out.end(), false));
  const double kept_share = kept / static_cast<double>(left_out.size());
  if (kept == 0 || kept_share * to_seconds(report_.job.span.length()) < limits_.min_seconds)
    return {};
  Lines lines;
  for (const ProfileRow& row : found->second.rows) {
    if ((row.includes_others && !with_neighbours) ||
        static_cast<double>(row.values) * kept_share < limits_.min_values ||
        row.coverage < limits_.min_coverage * kept_share) {
      continue;
    }
    Line line{row};
    for (std::size_t cell = 0; cell < left_out.size(); ++cell) {
      if (left_out[cell]) line.cells[cell] = std::nanf("");
    }
    const auto seen = static_cast<double>(std::ranges::count_if(line.cells, has_value));
    if (seen == 0 || seen < limits_.min_coverage * kept) continue;
    line.mean = mean_of(line.cells);
    if (!left_out_.empty()) line.least = quantile_of(line.cells, 0);
    lines.push_back(std::move(line));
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
    return all != nullptr && ours != nullptr && ours->mean < all->mean / 2;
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
  const auto found = report_.profile.cpus.find(node);
  return found == report_.profile.cpus.end() ? 0 : found->second;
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
    if (cpus == 0 || own.mean < kLauncherCpus) continue;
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
  return std::ssize(gpus) < report_.profile.gpus ||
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

double mean_of(std::span<const float> cells) {
  double sum = 0;
  for (const float cell : cells) sum += has_value(cell) ? cell : 0;
  return sum / static_cast<double>(std::ranges::count_if(cells, has_value));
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
