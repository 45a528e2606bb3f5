#include "analysis/input/csv_row.hpp"

#include <algorithm>
#include <utility>

#include "analysis/input/quick_cells.hpp"
#include "base/core/text.hpp"

namespace jobwarden {

Result<void> CsvRow::split(std::string_view line, char separator) {
  cells_.clear();
  if (split_plainly(line, separator)) return {};
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(line.size());  // The cells point into it, so it must not move.
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
    const bool quoted = line.starts_with('"');
    if (quoted) {
      const auto cell = take_quoted(line);
      if (!cell) return tl::unexpected(cell.error());
      cells_.push_back(trim(*cell));
    }
    const auto end = line.find(separator);
    const auto plain = trim(line.substr(0, end));
    if (!quoted) {
      cells_.push_back(plain);
    } else if (!plain.empty()) {
      return because("expected a separator after the closing quote, found {}", excerpt(plain));
    }
    if (end == std::string_view::npos) return {};
    line.remove_prefix(end + 1);
  }
}

/// False if a cell is quoted.
bool CsvRow::split_plainly(std::string_view line, char separator) {
  std::size_t start = 0;
  bool has_quotes = false;
  const auto take_cell = [&](std::size_t stop) __attribute__((always_inline)) {
    start += static_cast<std::size_t>(start < stop && line[start] == ' ');
    const std::string_view cell(line.data() + start, stop - start);
    const bool is_trim = cell.empty() || (cell.front() > '"' && cell.back() > ' ');
    if (is_trim) {
      cells_.emplace_back(cell.data(), cell.size());
    } else {
      has_quotes = cells_.emplace_back(trim(cell)).starts_with('"') || has_quotes;
    }
    start = stop + 1;
  };
  std::size_t at = 0;
  for (; at + 8 <= line.size(); at += 8) {
    for (auto found = bytes_equal_to(eight_bytes(&line[at]), separator); found != 0;
         found &= found - 1)
      take_cell(at + std::countr_zero(found) / 8);
  }
  for (; at < line.size(); ++at) {
    if (line[at] == separator) take_cell(at);
  }
  take_cell(line.size());
  return !has_quotes;
}

void CsvRow::split_words(std::string_view line) {
  cells_.clear();
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  for (const auto* at = line.begin();
       (at = std::find_if_not(at, line.end(), is_space)) != line.end();) {
    const auto* start = std::exchange(at, std::find_if(at, line.end(), is_space));
    cells_.emplace_back(start, at);
  }
}

Result<std::string_view> CsvRow::take_quoted(std::string_view& rest) {
  const std::size_t start = unquoted_.size();
  do {
    const auto closing = rest.find('"', 1);
    if (closing == std::string_view::npos) {
      return because("expected a closing quote after {}", excerpt(rest));
    }
    unquoted_ += rest.substr(1, closing - 1);
    rest.remove_prefix(closing + 1);
    if (rest.starts_with('"')) unquoted_ += '"';
  } while (rest.starts_with('"'));
  return std::string_view(unquoted_).substr(start);
}

bool CsvRow::is_blank() const { return std::ranges::all_of(cells_, &std::string_view::empty); }

}  // namespace jobwarden
