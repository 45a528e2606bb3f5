#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobwarden {

using TableRow = std::vector<std::string>;

/// Lines up the cells, made printable. `alignment` has an 'l' or an 'r' for each column. A row of
/// one cell may run over the other columns.
std::string format_table(const std::vector<TableRow>& rows, std::string_view alignment);

/// The label in a margin and the text, made printable, wrapped to 80 columns beside it.
std::string format_paragraph(std::string_view label, std::string_view text);

/// About three significant digits, for people.
std::string format_figure(double value);

}  // namespace jobwarden
