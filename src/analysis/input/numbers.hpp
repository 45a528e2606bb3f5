#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/core/result.hpp"
#include "base/core/text.hpp"

/// Numbers as files have them.
namespace jobwarden {

/// As parse_number<double>(), but several times as fast for the likes of "61" and "240.50".
inline std::optional<double> parse_level(std::string_view text) {
  // Up to here, the digits and the power of ten are exact, and so their quotient is the nearest.
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty() || text.size() > kPowers.size()) return parse_number<double>(text);
  std::int64_t digits = 0;
  std::size_t point = text.size();
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] >= '0' && text[at] <= '9') {
      digits = 10 * digits + (text[at] - '0');
    } else if (text[at] != '.' || at == 0 || std::exchange(point, at) != text.size()) {
      return parse_number<double>(text);
    }
  }
  const auto whole = static_cast<double>(digits);
  return point == text.size() ? whole : whole / kPowers[text.size() - point - 1];
}

Result<double> parse_gauge(std::string_view text);

/// Whether a cell says that there is no value, as "" and "N/A" do.
bool says_no_value(std::string_view cell);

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

  char seen() const { return seen_; }
  bool is_point() const { return seen_ == '.'; }
  bool operator==(const DecimalMark& other) const { return seen_ == other.seen_; }

 private:
  bool comma_expected_;
  char seen_ = 0;
  std::string rewritten_;
};

}  // namespace jobwarden
