#include "analysis/input/csv_row.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {

Result<void> CsvRow::split(std::string_view line, char separator) {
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
