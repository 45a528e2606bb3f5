#include "analysis/input/numbers.hpp"

#include <algorithm>
#include <cmath>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// As "1,234" or "12.345".
bool could_be_thousands(std::string_view number, std::size_t mark) {
  const std::size_t first_digit = number.starts_with('-') ? 1 : 0;
  return number.size() - mark == 4 && mark > first_digit && mark - first_digit <= 3 &&
         number[first_digit] != '0' && number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

Result<double> parse_gauge(std::string_view text) {
  const auto value = parse_level(text);
  if (!value || !std::isfinite(*value))
    return because("expected a number, found {}", excerpt(text));
  return *value;
}

bool says_no_value(std::string_view cell) {
  if (cell.size() > 4 || (!cell.empty() && cell.back() >= '0' && cell.back() <= '9')) return false;
  const std::string lower = lower_case(cell);
  return lower.empty() || lower == "nan" || lower == "-nan" || lower == "n/a" || lower == "na";
}

Result<std::uint64_t> parse_counter(std::string_view text, double factor) {
  // Data frames write whole numbers as "12.0".
  const auto point = std::min(text.find('.'), text.size());
  if (factor == 1 && text.find_first_not_of('0', point + 1) == std::string_view::npos) {
    if (const auto value = parse_number<std::uint64_t>(text.substr(0, point))) return *value;
  }
  const double value = parse_level(text).value_or(-1) * factor;
  if (value >= 0 && value <= 0x1p53 && (factor != 1 || value == std::floor(value))) {
    return static_cast<std::uint64_t>(std::llround(value));
  }
  return because("expected a counter (a whole number from 0 to 2^64-1, all its digits), found {}",
                 excerpt(text));
}

Result<std::string_view> DecimalMark::with_point(std::string_view number) {
  const auto is_mark = [](char c) { return c == ',' || c == '.'; };
  if (std::ranges::count_if(number, is_mark) != 1) return number;
  const std::size_t at = std::ranges::find_if(number, is_mark) - number.begin();
  const char mark = number[at];
  const char expected = comma_expected_ ? ',' : '.';
  if (seen_ != 0 ? mark != seen_ : mark != expected && could_be_thousands(number, at)) {
    return because(
        "the '{}' in {} may be a decimal mark or separate thousands; write numbers one way, "
        "without separators",
        mark, excerpt(number));
  }
  seen_ = mark;
  if (mark == '.') return number;
  rewritten_ = number;
  rewritten_[at] = '.';
  return rewritten_;
}

}  // namespace jobwarden
