#include "report/layout.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr std::size_t kLineWidth = 80;
constexpr std::size_t kMargin = 14;

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(
      text, [](char c) { return (static_cast<unsigned char>(c) & 0xc0U) != 0x80; });
}

}  // namespace

std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size() && row.size() > 1; ++column) {
      widths[column] = std::max(widths[column], width_of(printable(row[column])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string cell = printable(row[column]);
      const std::string padding(std::max(widths[column], width_of(cell)) - width_of(cell), ' ');
      text += alignment[column] == 'r' ? padding + cell : cell + padding;
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string format_paragraph(std::string_view label, std::string_view text) {
  std::string lines = fmt::format("{:{}}", label, kMargin - 1);
  std::size_t column = kMargin - 1;
  const std::string safe = printable(text);
  for (const auto word : words(safe)) {
    if (column >= kMargin && column + 1 + width_of(word) > kLineWidth) {
      lines += fmt::format("\n{:{}}", "", kMargin - 1);
      column = kMargin - 1;
    }
    lines.append(" ").append(word);
    column += 1 + width_of(word);
  }
  return lines + "\n";
}

std::string format_figure(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size >= 1e7 || size < 1e-4) return fmt::format("{:.1e}", value);
  if (size >= 99.95) return fmt::format("{:.0f}", value);
  if (size >= 9.995) return fmt::format("{:.1f}", value);
  if (size >= 0.0995) return fmt::format("{:.2f}", value);
  return fmt::format("{:.2g}", value);
}

}  // namespace jobwarden
