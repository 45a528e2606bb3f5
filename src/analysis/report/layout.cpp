#include "analysis/report/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace jobwarden {

std::string clip(std::string_view text, std::size_t width) {
  const std::string safe = printable(text);
  return width_of(safe) <= width ? safe : std::string(start_that_fits(safe, width - 1)) + "…";
}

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

std::string format_paragraph(std::string_view label, std::string_view text, std::size_t margin) {
  std::string lines = fmt::format("{:{}}", label, margin);
  std::size_t column = margin;
  const std::string safe = printable(text);
  for (auto word : words(safe)) {
    while (!word.empty()) {
      const std::string_view piece = start_that_fits(word, kLineWidth - margin);
      word.remove_prefix(piece.size());
      if (column > margin && column + 1 + width_of(piece) > kLineWidth) {
        lines += fmt::format("\n{:{}}", "", margin);
        column = margin;
      }
      const std::size_t space = column > margin ? 1 : 0;
      lines.append(space, ' ').append(piece);
      column += space + width_of(piece);
    }
  }
  return lines + "\n";
}

std::string csv_text(std::string_view text) {
  // A spreadsheet would run a formula, and one set to split at ';' sees a cell after each.
  const std::string safe = printable(text);
  std::vector<std::string> pieces;
  for (const auto piece : split(safe, ';')) {
    const std::size_t first = piece.find_first_not_of(" \"");
    const bool formula = first != std::string_view::npos && piece.find_first_of("=+-@") == first;
    pieces.push_back(fmt::format("{}{}", formula ? "'" : "", piece));
  }
  std::string cell = join(pieces, ";");
  if (cell.find_first_of(",;\"") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string csv_number(std::optional<double> number) {
  return number ? fmt::format("{}", *number) : "";
}

}  // namespace jobwarden
