// Whether the work went evenly, across the nodes and over time.

#include <algorithm>
#include <cmath>

#include "analysis/findings/examinations.hpp"
#include "base/core/units.hpp"

namespace jobwarden::examine {
namespace {

/// The best sign there is of work being done.
struct WorkSignal {
  Lines lines;
  std::string name;
  std::string unit;
  std::string member;
  double floor = 0;  // Differences between values below this are noise.
  Cells mean;        // Over the lines.
};

Cells mean_over(const Lines& lines) {
  Cells means(lines.front().cells.size());
  Cells column(lines.size());
  for (std::size_t cell = 0; cell < means.size(); ++cell) {
    std::ranges::transform(lines, column.begin(),
                           [&](const Line& line) { return line.cells[cell]; });
    const auto missing = std::ranges::count_if(column, [](float one) { return std::isnan(one); });
    // The few that report may be the idle ones.
    means[cell] =
        missing * 5 > std::ssize(column) ? std::nanf("") : static_cast<float>(mean_of(column));
  }
  return means;
}

/// The number of cells of work after which a job has begun.
std::size_t cells_of_work(const Activity& job) {
  constexpr double kLongestNeeded = 600;
  const auto cells = static_cast<double>(job.profile().cells);
  return static_cast<std::size_t>(
      std::ceil(std::min(cells / 40, kLongestNeeded / job.cell_seconds())));
}

/// What it reaches while the job works, however long it stood still besides.
double working_level(const Cells& cells, const Activity& job) {
  return quantile_of(cells, 1 - static_cast<double>(cells_of_work(job) - 1) / count_of(cells));
}

std::optional<WorkSignal> work_signal(const Activity& job) {
  const auto usable = [&](WorkSignal signal) -> std::optional<WorkSignal> {
    if (signal.lines.empty()) return std::nullopt;
    signal.mean = mean_over(signal.lines);
    return working_level(signal.mean, job) >= signal.floor ? std::optional(std::move(signal))
                                                           : std::nullopt;
  };
  if (job.may_use_gpus())
    return usable({job.lines("gpu_utilization"), "GPU utilization", "%", "GPU", 10});
  // Flops come before CPU time, since a rank that waits for MPI spins.
  const MetricSummary* flops = job.report().metric("flops");
  if (const auto factor = flops == nullptr ? std::nullopt : unit_factor(flops->unit, "GFlop/s")) {
    Lines nodes = job.lines_of_own_work("flops");
    // A node on which the job has fewer CPUs is not slower for that.
    const auto most = std::ranges::max_element(nodes, {}, &Line::series);
    const int series = most == nodes.end() ? 0 : most->series;
    const bool alike = std::ranges::count(nodes, series, &Line::series) == std::ssize(nodes);
    for (Line& node : nodes) node.scale(*factor * (alike ? series : 1));
    if (auto signal =
            usable({std::move(nodes), "the flop rate", alike ? "GFlop/s" : "GFlop/s a CPU", "node",
                    alike ? 1 : 1.0 / series}))
      return signal;
  }
  return usable({job.cpu_percent(false), "CPU use", "%", "node", 10});
}

/// The means of two lines over the cells that both have.
std::pair<double, double> common_means(Cells one, Cells other) {
  for (std::size_t cell = 0; cell < one.size(); ++cell) {
    if (std::isnan(one[cell]) || std::isnan(other[cell])) one[cell] = other[cell] = std::nanf("");
  }
  return {mean_of(one), mean_of(other)};
}

/// `direction` is -1 for those below the typical line, and 1 for those above.
Examined outliers(const Activity& job, double by_percent, int direction) {
  auto signal = work_signal(job);
  if (!signal || signal->lines.size() < 2) return std::nullopt;
  Lines& lines = signal->lines;
  std::ranges::stable_sort(lines, {}, [&](const Line& line) { return -direction * line.mean; });
  const Line& typical = lines[lines.size() / 2];
  Evidence evidence{{},
                    {{"signal", signal->name}, {"unit", signal->unit}, {"member", signal->member}}};
  for (const Line& line : lines) {
    const auto [value, usual] = common_means(line.cells, typical.cells);
    const double difference = direction * 100 * (value - usual) / usual;
    // False for NaN, which two lines without a common cell give.
    const bool stands_out =
        usual > 0 && std::max(value, usual) >= signal->floor && difference > by_percent;
    if (!stands_out) continue;
    if (evidence.where.empty())
      evidence.numbers = {{"value", value}, {"typical", usual}, {"difference_percent", difference}};
    evidence.where.push_back(line.name);
  }
  evidence.numbers["outliers"] = count_of(evidence.where);
  return evidence;
}

std::map<std::string, double> longest_stall(const Cells& cells, double quiet_share,
                                            const Activity& job) {
  const double level = working_level(cells, job);
  const std::size_t begun = cells_of_work(job);
  Cells working;
  std::size_t length = 0;
  std::size_t longest = 0;
  std::size_t first = 0;
  std::size_t worked_before = 0;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    if (cells[cell] >= level / 2) working.push_back(cells[cell]);
    // A slow start is no stall, and a cell without a value ends one.
    length = cells[cell] < level * quiet_share && working.size() >= begun ? length + 1 : 0;
    if (length <= longest) continue;
    longest = length;
    first = cell + 1 - length;
    worked_before = working.size();
  }
  return {{"stall_s", static_cast<double>(longest) * job.cell_seconds()},
          {"stall_percent", 100 * static_cast<double>(longest) / count_of(cells)},
          {"began_s", to_seconds(job.report().measured_span().start - job.report().job.span.start) +
                          static_cast<double>(first) * job.cell_seconds()},
          {"before", quantile_of(std::span(working).first(worked_before), 0.5)},
          {"during", quantile_of(std::span(cells).subspan(first, longest), 0.5)}};
}

}  // namespace

std::map<std::string, double> paces(const Activity& job) {
  constexpr double kIdleShare = 0.1;
  auto signal = work_signal(job);
  // Of two, either could be the odd one.
  if (!signal || signal->lines.size() < 3) return {};
  Lines& lines = signal->lines;
  std::ranges::stable_sort(lines, {}, &Line::mean);
  std::map<std::string, double> by_name;
  for (const Line& line : lines) {
    const auto [value, usual] = common_means(line.cells, lines[lines.size() / 2].cells);
    // One that the job left idle is not slow.
    if (usual >= signal->floor && value > kIdleShare * usual) by_name[line.name] = value / usual;
  }
  return by_name;
}

Examined lagging(const Activity& job, const RuleThresholds& limits) {
  return outliers(job, limits.at("by_percent"), -1);
}

Examined leading(const Activity& job, const RuleThresholds& limits) {
  return outliers(job, limits.at("by_percent"), 1);
}

Examined stall(const Activity& job, const RuleThresholds& limits) {
  const auto signal = work_signal(job);
  if (!signal || !job.speak_for_job(signal->lines)) return std::nullopt;
  const double quiet_share = limits.at("quiet_below_percent") / 100;
  Evidence evidence{longest_stall(signal->mean, quiet_share, job),
                    {{"signal", signal->name}, {"unit", signal->unit}}};
  if (signal->lines.size() < 2) return evidence;
  // One that stalls alone hardly moves the mean.
  double to_beat = 2 * evidence.numbers["stall_s"];
  for (const Line& line : signal->lines) {
    if (!(working_level(line.cells, job) >= signal->floor)) continue;
    auto own = longest_stall(line.cells, quiet_share, job);
    if (own["stall_s"] <= to_beat) continue;
    to_beat = own["stall_s"];
    evidence.numbers = std::move(own);
    evidence.words["signal"] = fmt::format("{} on {}", signal->name, line.name);
    evidence.where = {line.name};
  }
  return evidence;
}

}  // namespace jobwarden::examine
