#include "analysis/import/smi_tables.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// The words of a box that are a number with this unit, on either side of its slash.
std::pair<std::string_view, std::string_view> figures_in(std::string_view box,
                                                         std::string_view unit) {
  std::pair<std::string_view, std::string_view> figures;
  bool is_past_slash = false;
  for (const auto word : words(box)) {
    if (word == "N/A") continue;
    const auto sides = split(word.starts_with("N/A/") ? word.substr(3) : word, '/');
    for (const auto& side : sides) {
      is_past_slash = is_past_slash || &side != sides.data();
      if (side.ends_with(unit) && parse_number<double>(side.substr(0, side.size() - unit.size())))
        (is_past_slash ? figures.second : figures.first) = side;
    }
  }
  return figures;
}

}  // namespace

bool SmiTables::is_title(std::string_view line) {
  return line.find("| NVIDIA-SMI ") != std::string_view::npos;
}

const GpuLogHeader& SmiTables::header() {
  static const GpuLogHeader columns{GpuTool::tables,
                                    ',',
                                    {{"index"},
                                     {"temperature.gpu", "°C"},
                                     {"power.draw", "W"},
                                     {"gpu_power_limit", "W"},
                                     {"memory.used", "MiB"},
                                     {"gpu_memory_total", "MiB"},
                                     {"utilization.gpu", "%"}}};
  return columns;
}

bool SmiTables::is_drawn(std::string_view line) const {
  line = trim(line);
  return is_title(line) || line.starts_with("+--") || (has_begun_ && line.starts_with('|'));
}

std::optional<std::string> SmiTables::take(std::string_view line) {
  line = trim(line);
  const auto boxes = split(line, '|');
  const bool is_rule = line.starts_with('+') || line.starts_with("|=") || line.starts_with("|-");
  const bool follows_rule = std::exchange(is_after_rule_, is_rule);
  const std::string card = std::exchange(card_, "");
  if (is_rule) return std::nullopt;
  has_begun_ = true;
  // The tables of processes and of MIG instances have a title across their whole width.
  if (boxes.size() == 3 || is_title(line)) is_among_cards_ = is_title(line);
  if (!is_among_cards_ || boxes.size() != 5) return std::nullopt;
  if (const auto first = words(boxes[1]);
      follows_rule && !first.empty() && parse_number<unsigned>(first[0]))
    card_ = first[0];
  if (card.empty()) return std::nullopt;
  const auto [power, limit] = figures_in(boxes[1], "W");
  const auto [used, total] = figures_in(boxes[2], "MiB");
  return fmt::format("{},{},{},{},{},{},{}", card, figures_in(boxes[1], "C").first, power, limit,
                     used, total, figures_in(boxes[3], "%").first);
}

}  // namespace jobwarden
