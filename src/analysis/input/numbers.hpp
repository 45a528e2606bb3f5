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

/// Takes up to 15 digits, perhaps with a point among them, from the start of the text.
[[gnu::always_inline]] inline double take_plain_level(std::string_view& text, bool may_have_point) {
  // Up to here, the digits and the power of ten are exact, and so their quotient is the nearest.
  static constexpr std::array kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                      1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  const std::size_t most = std::min(text.size(), kPowers.size());
  std::int64_t digits = 0;
  std::size_t at = 0;
  const auto take_digits = [&]() __attribute__((always_inline)) {
    for (; at < most && text[at] >= '0' && text[at] <= '9'; ++at)
      digits = 10 * digits + (text[at] - '0');
  };
  take_digits();
  const bool has_point = may_have_point && at > 0 && at < most && text[at] == '.';
  const std::size_t fraction = has_point ? ++at : 0;
  if (has_point) take_digits();
  text.remove_prefix(at);
  return has_point ? static_cast<double>(digits) / kPowers[at - fraction]
                   : static_cast<double>(digits);
}

/// As parse_number<double>(), but several times as fast for the likes of "61" and "240.50".
[[gnu::always_inline]] inline std::optional<double> parse_level(std::string_view text) {
  constexpr std::size_t kLongestPlain = 15;
  if (std::string_view rest = text; !text.empty() && text.size() <= kLongestPlain) {
    if (const double level = take_plain_level(rest, true); rest.empty()) return level;
  }
  return parse_number<double>(text);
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
