#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/core/result.hpp"

/// Numbers as files have them.
namespace jobwarden {

Result<double> parse_gauge(std::string_view text);

/// Exact, or refused. `factor` is for a counter in another unit.
Result<std::uint64_t> parse_counter(std::string_view text, double factor = 1);

/// Learns from a table's numbers whether it writes "1,5" or "1.5", and refuses what could be
/// either a decimal mark or a thousands separator.
class DecimalMark {
 public:
  /// Spreadsheets separate with semicolons where the comma is the decimal mark.
  explicit DecimalMark(char separator) : comma_expected_(separator == ';') {}

  /// The number with a point. Valid until the next call.
  Result<std::string_view> with_point(std::string_view number);

  bool is_point() const { return seen_ == '.'; }
  bool operator==(const DecimalMark& other) const { return seen_ == other.seen_; }

 private:
  bool comma_expected_;
  char seen_ = 0;
  std::string rewritten_;
};

}  // namespace jobwarden
