#include "analysis/input/csv_row.hpp"

#include <algorithm>
#include <utility>

#include "base/core/text.hpp"

namespace jobwarden {

Result<void> CsvRow::split(std::string_view line, char separator) {
  cells_.clear();
  if (line.find('"') == std::string_view::npos) {
    split_plainly(line, separator);
    return {};
  }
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

void CsvRow::split_plainly(std::string_view line, char separator) {
  const char* end = line.data() + line.size();
  for (const char* start = line.data();;) {
    const char* stop = start;
    while (stop != end && *stop != separator) ++stop;
    while (start != stop && *start == ' ') ++start;
    const std::string_view cell(start, stop);
    const bool is_trim = cell.empty() || (cell.front() > ' ' && cell.back() > ' ');
    cells_.push_back(is_trim ? cell : trim(cell));
    if (stop == end) return;
    start = stop + 1;
  }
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
