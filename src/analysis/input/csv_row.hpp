#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

namespace jobwarden {

/// The cells of one line, trimmed and unquoted. They are valid until the next split.
class CsvRow {
 public:
  Result<void> split(std::string_view line, char separator);
  /// At runs of spaces and tabs.
  void split_words(std::string_view line);

  const std::vector<std::string_view>& cells() const { return cells_; }
  bool is_blank() const;

 private:
  bool split_plainly(std::string_view line, char separator);
  Result<std::string_view> take_quoted(std::string_view& rest);

  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

}  // namespace jobwarden
