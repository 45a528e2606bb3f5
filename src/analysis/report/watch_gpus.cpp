#include "analysis/report/watch_gpus.hpp"

#include <array>

#include "analysis/report/painted_line.hpp"
#include "model/job/profile.hpp"

namespace jobwarden {
namespace {

/// One figure of one GPU.
struct Dial {
  std::string text;
  const Recent* values = nullptr;
  double bottom = 0;
  double top = 0;
  std::string_view colour = PaintedLine::kCyan;
};

struct GpuRow {
  std::string label;
  double headroom_c = HUGE_VAL;
  std::array<Dial, 4> dials;
};

/// "71/88 °C".
std::string value_of_limit(std::optional<double> value, std::optional<double> limit,
                           double unit_size, std::string_view unit) {
  if (!value) return "-";
  const int digits = unit_size > 1 && limit.value_or(*value) < 9.95 * unit_size ? 1 : 0;
  return fmt::format("{:.{}f}{} {}", *value / unit_size,
                     unit_size > 1 && *value < 9.95 * unit_size ? 1 : digits,
                     limit ? fmt::format("/{:.{}f}", *limit / unit_size, digits) : "", unit);
}

double highest_of(const Recent& values) {
  double highest = 0;
  for (const double value : values) highest = std::fmax(highest, value);
  return highest;
}

GpuRow gpu_row(const GpuStatus& gpu, std::string label) {
  constexpr double kWarmWithinC = 5;
  constexpr double kColdC = 25;
  const auto celsius = newest_of(gpu.temperature_c);
  const double headroom = celsius && gpu.pause_c ? *gpu.pause_c - *celsius : HUGE_VAL;
  std::string_view heat = headroom > kWarmWithinC ? PaintedLine::kGreen : PaintedLine::kYellow;
  if (headroom <= 0) heat = PaintedLine::kRed;
  return {
      std::move(label),
      headroom,
      {{{value_of_limit(celsius, gpu.pause_c, 1, "°C"), &gpu.temperature_c, kColdC,
         gpu.pause_c.value_or(90), heat},
        {value_of_limit(newest_of(gpu.use_percent), std::nullopt, 1, "%"), &gpu.use_percent, 0,
         100},
        {value_of_limit(newest_of(gpu.power_w), gpu.power_limit_w, 1, "W"), &gpu.power_w, 0,
         gpu.power_limit_w.value_or(highest_of(gpu.power_w))},
        {value_of_limit(newest_of(gpu.memory_bytes), gpu.memory_total_bytes, 1e9, "GB"),
         &gpu.memory_bytes, 0, gpu.memory_total_bytes.value_or(highest_of(gpu.memory_bytes))}}}};
}

/// Each bar is the mean of a few seconds, and the newest is on the right.
std::string history_of(const Dial& dial, std::size_t bars) {
  constexpr auto kBars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇"});
  const std::size_t seconds = std::clamp<std::size_t>(60 / std::max<std::size_t>(bars, 1), 1, 4);
  std::span<const double> left = *dial.values;
  std::string line;
  for (std::size_t bar = 0; bar < bars; ++bar) {
    const auto part = left.last(std::min(seconds, left.size()));
    left = left.first(left.size() - part.size());
    const Cells cells(part.begin(), part.end());
    const double height = (mean_of(cells) - dial.bottom) / std::max(dial.top - dial.bottom, 1.0);
    line.insert(0, std::isfinite(height)
                       ? kBars.at(std::lround(std::clamp(height, 0.0, 1.0) * (kBars.size() - 1)))
                       : " ");
  }
  return line;
}

std::vector<GpuRow> gpu_rows(const WatchedJob& job) {
  constexpr std::size_t kWidestNode = 8;
  std::vector<GpuRow> rows;
  for (const RunStatus& task : job.tasks) {
    std::string node = job.all_tasks > 1 ? printable(join(task.job.nodes, ",")) + ":" : "";
    // The end of a node's name is what differs.
    if (node.size() > kWidestNode + 1)
      node = "…" + valid_utf8(node.substr(node.size() - kWidestNode));
    for (const GpuStatus& gpu : task.gpus) rows.push_back(gpu_row(gpu, node + gpu.id));
  }
  return rows;
}

}  // namespace

std::vector<std::string> gpu_lines(const WatchedJob& job, std::size_t most, bool is_bare,
                                   const FrameStyle& style) {
  constexpr auto kHeadings =
      std::to_array<std::string_view>({"Temp/pause", "Use", "Power", "Memory"});
  constexpr std::size_t kGap = 2;
  std::vector<GpuRow> rows = gpu_rows(job);
  if (rows.empty() || most == 0) return {};
  const std::size_t all = rows.size();
  if (all > most) {
    std::ranges::stable_sort(rows, {}, &GpuRow::headroom_c);
    rows.resize(most);
  }
  // Wide enough for the usual values, so that the columns stand still.
  std::array<std::size_t, 4> widths{8, 5, 9, 9};
  std::size_t label_width = 3;
  for (const GpuRow& row : rows) {
    label_width = std::max(label_width, width_of(printable(row.label)));
    for (std::size_t at = 0; at < widths.size(); ++at)
      widths.at(at) = std::max(widths.at(at), width_of(row.dials.at(at).text));
  }
  std::size_t fixed = kGap + label_width;
  for (const std::size_t width : widths) fixed += kGap + width + 1;
  const std::size_t bars =
      std::min<std::size_t>((std::max(style.columns, fixed) - fixed) / widths.size(), 60);

  std::vector<PaintedLine> lines(rows.size() + 1, {style.columns, style.in_colour});
  lines.front().pad_to(kGap).add("GPU", PaintedLine::kFaint);
  for (std::size_t row = 0; row < rows.size(); ++row)
    lines[row + 1].pad_to(kGap).add(rows[row].label);
  std::size_t column = kGap + label_width;
  for (std::size_t at = 0; at < widths.size(); ++at) {
    column += kGap;
    lines.front().pad_to(column).add(kHeadings.at(at), PaintedLine::kFaint);
    column += widths.at(at);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Dial& dial = rows[row].dials.at(at);
      lines[row + 1]
          .pad_to(column - width_of(dial.text))
          .add(dial.text, at == 0 ? dial.colour : PaintedLine::kPlain);
      lines[row + 1].pad_to(column + 1).add(history_of(dial, bars), dial.colour);
    }
    column += 1 + bars;
  }
  if (is_bare) {
    lines.erase(lines.begin());
  } else if (all > most) {
    lines.emplace_back(style.columns, style.in_colour)
        .pad_to(kGap)
        .add(fmt::format("and {} that {} no hotter", counted(all - most, "GPU"),
                         all - most == 1 ? "is" : "are"),
             PaintedLine::kFaint);
  }
  std::vector<std::string> texts(lines.size());
  std::ranges::transform(lines, texts.begin(), &PaintedLine::text);
  return texts;
}

}  // namespace jobwarden
