#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/units.hpp"

namespace jobwarden {

constexpr std::size_t kLineWidth = 80;
constexpr std::size_t kLabelWidth = 14;

using TableRow = std::vector<std::string>;

/// Printable, and cut to that many columns with an ellipsis.
std::string clip(std::string_view text, std::size_t width);

/// Lines up the cells, made printable. `alignment` has an 'l' or an 'r' for each column. A row of
/// one cell may run over the other columns.
std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment);

/// The label in a margin and the text, made printable, wrapped to 80 columns beside it.
std::string format_paragraph(std::string_view label, std::string_view text,
                             std::size_t margin = kLabelWidth);

/// A cell that a spreadsheet takes for text, whatever is in it.
std::string csv_text(std::string_view text);

/// Empty for nothing.
std::string csv_number(std::optional<double> number);

}  // namespace jobwarden
