#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "base/calendar/parse_time.hpp"

namespace jobwarden {

/// Parses the times of many rows as parse_time() does. Most are seconds since 1970, or in the same
/// minute as the last.
class RowTimes {
 public:
  explicit RowTimes(TimeZone zone) : zone_(std::move(zone)) {}

  /// Nothing where parse_time() has something to say.
  std::optional<Time> parse(std::string_view text) {
    constexpr std::size_t kEpochDigits = 10;
    if (text.size() == kEpochDigits && text.front() == '1') {
      if (const auto seconds = take_number(text); text.empty())
        return Time(std::chrono::seconds(seconds));
      text = {text.end() - kEpochDigits, text.end()};
    }
    if (minute_ && text.size() >= kMinute + 2 &&
        std::memcmp(text.data(), start_.data(), kMinute) == 0) {
      std::string_view rest = text.substr(kMinute);
      if (const auto seconds = take_seconds(rest);
          seconds && std::ranges::equal(rest, end_, std::equal_to()))
        return *minute_ + *seconds;
    }
    return parse_anew(text);
  }

 private:
  static constexpr std::size_t kMinute = std::string_view("2026-01-05T10:00:").size();

  /// Up to ten digits.
  [[gnu::always_inline]] static std::int64_t take_number(std::string_view& text) {
    std::int64_t number = 0;
    std::size_t count = 0;
    for (;
         count < std::min<std::size_t>(text.size(), 10) && text[count] >= '0' && text[count] <= '9';
         ++count)
      number = 10 * number + (text[count] - '0');
    text.remove_prefix(count);
    return number;
  }

  [[gnu::always_inline]] static std::optional<Duration> take_seconds(std::string_view& text) {
    const std::size_t size = text.size();
    const std::chrono::seconds whole(take_number(text));
    if (size - text.size() != 2 || whole.count() > 59) return std::nullopt;
    if (!text.starts_with('.')) return whole;
    text.remove_prefix(1);
    const std::size_t before = text.size();
    const std::int64_t nanos = take_number(text);
    if (before - text.size() > 9) return std::nullopt;
    static constexpr std::array<std::int64_t, 10> kNanos{
        0, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
    return whole + Duration(nanos * kNanos[before - text.size()]);
  }

  std::optional<Time> parse_anew(std::string_view text) {
    const auto time = parse_time(text, zone_);
    if (!time) return std::nullopt;
    if (text.size() < kMinute + 2 || text[kMinute - 1] != ':' || text[kMinute - 4] != ':')
      return *time;
    std::string_view rest = text.substr(kMinute);
    if (const auto seconds = take_seconds(rest); seconds && !rest.starts_with(',')) {
      start_ = text.substr(0, kMinute);
      end_ = rest;
      minute_ = *time - *seconds;
    }
    return *time;
  }

  TimeZone zone_;
  std::optional<Time> minute_;
  std::string start_;  // Its text before the seconds,
  std::string end_;    // and after them.
};

}  // namespace jobwarden
