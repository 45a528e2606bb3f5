#include "base/calendar/parse_time.hpp"

#include <algorithm>
#include <cstdint>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
constexpr std::int64_t kLatestEpochSecond =
    kPlausibleTimes.end.time_since_epoch().count() / kNanosPerSecond;

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool skip(std::string_view any_of) {
    if (rest_.empty() || std::ranges::count(any_of, rest_.front()) == 0) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view digits(std::size_t most = std::string_view::npos) {
    std::size_t count = 0;
    while (count < std::min(most, rest_.size()) && rest_[count] >= '0' && rest_[count] <= '9')
      ++count;
    const auto found = rest_.substr(0, count);
    rest_.remove_prefix(found.size());
    return found;
  }

  bool number(std::size_t width, int largest, int& value) {
    const auto found = digits(width);
    value = 0;
    for (const char digit : found) value = 10 * value + (digit - '0');
    return found.size() == width && value <= largest;
  }

  /// An optional decimal fraction of a unit that is `unit_nanos` long.
  Duration fraction(std::int64_t unit_nanos) {
    std::int64_t nanos = 0;
    if (skip(".,")) {
      for (const char digit : digits()) nanos += (digit - '0') * (unit_nanos /= 10);
    }
    return Duration(nanos);
  }

 private:
  std::string_view rest_;
};

std::optional<Time> parse_epoch(std::string_view text) {
  Scanner scanner(text);
  const auto whole = parse_number<std::int64_t>(scanner.digits());
  if (!whole) return std::nullopt;
  std::int64_t unit_nanos = kNanosPerSecond;
  for (auto size = *whole; size >= 100'000'000'000 && unit_nanos > 1; size /= 1000) {
    unit_nanos /= 1000;
  }
  const Duration fraction = scanner.fraction(unit_nanos);
  if (!scanner.at_end() || *whole / (kNanosPerSecond / unit_nanos) > kLatestEpochSecond) {
    return std::nullopt;
  }
  return Time(Duration(*whole * unit_nanos) + fraction);
}

/// Reads up to the zone. The second is the fraction of a second.
std::optional<std::pair<LocalTime, Duration>> parse_wall_clock(Scanner& scanner) {
  int year = 0;
  int month = 0;
  int day = 0;
  if (!scanner.number(4, 2199, year) || year < 1970 || !scanner.skip("-/") ||
      !scanner.number(2, 12, month) || !scanner.skip("-/") || !scanner.number(2, 31, day) ||
      !(chrono::year(year) / month / day).ok()) {
    return std::nullopt;
  }
  int hour = 0;
  int minute = 0;
  int second = 0;
  Duration fraction{};
  if (scanner.skip("Tt ")) {
    if (!scanner.number(2, 23, hour) || !scanner.skip(":") || !scanner.number(2, 59, minute))
      return std::nullopt;
    if (scanner.skip(":")) {
      if (!scanner.number(2, 60, second)) return std::nullopt;
      fraction = scanner.fraction(kNanosPerSecond);
    }
  }
  const chrono::local_days date(chrono::year(year) / month / day);
  return std::pair(date + chrono::seconds((hour * 60 + minute) * 60 + second), fraction);
}

}  // namespace

std::optional<Duration> parse_utc_offset(std::string_view text) {
  if (text == "Z" || text == "z" || text == "UTC") return Duration::zero();
  Scanner scanner(text);
  const bool west = scanner.skip("-");
  int hours = 0;
  int minutes = 0;
  if (!(west || scanner.skip("+")) || !scanner.number(2, 23, hours)) return std::nullopt;
  if ((scanner.skip(":") || !scanner.at_end()) && !scanner.number(2, 59, minutes))
    return std::nullopt;
  if (!scanner.at_end()) return std::nullopt;
  return chrono::minutes(hours * 60 + minutes) * (west ? -1 : 1);
}

Result<Time> parse_time(std::string_view text, const TimeZone& zone, std::optional<Time> previous) {
  if (const auto time = parse_epoch(text)) return *time;
  Scanner scanner(text);
  if (const auto wall_clock = parse_wall_clock(scanner)) {
    const auto [shown, fraction] = *wall_clock;
    if (scanner.at_end()) {
      if (const auto time = zone.time_of(shown, previous)) return *time + fraction;
      return because(
          "{} is ambiguous: the clocks changed then; give its offset, or --timezone +HH:MM",
          excerpt(text));
    }
    scanner.skip(" ");
    if (const auto offset = parse_utc_offset(scanner.rest()))
      return Time(shown.time_since_epoch()) + fraction - *offset;
  }
  return because("expected a time in epoch seconds or ISO 8601 (2026-01-05T10:00:00Z), found {}",
                 excerpt(text));
}

}  // namespace jobwarden
