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

  /// Browsers and spreadsheets put one that does not break before "PM".
  void skip_spaces() {
    while (skip(" ")) {
    }
    for (const std::string_view space : {"\u00a0", "\u202f"}) {
      if (rest_.starts_with(space)) rest_.remove_prefix(space.size());
    }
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

  /// Of one digit or two.
  bool short_number(int largest, int& value) {
    const std::size_t before = rest_.size();
    number(2, largest, value);
    return rest_.size() < before && value <= largest;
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

struct WrittenDate {
  int year = 0;
  int month = 0;
  int day = 0;
  bool is_ambiguous = false;
};

/// "2026-01-25", "25.1.2026", "25/01/2026" or "1/25/2026".
std::optional<WrittenDate> parse_date(Scanner& scanner) {
  constexpr int kLastYear = 2199;
  WrittenDate date;
  const Scanner start = scanner;
  if (scanner.number(4, kLastYear, date.year)) {
    const bool is_whole = scanner.skip("-/") && scanner.number(2, 12, date.month) &&
                          scanner.skip("-/") && scanner.number(2, 31, date.day);
    return is_whole ? std::optional(date) : std::nullopt;
  }
  scanner = start;
  if (!scanner.short_number(31, date.day)) return std::nullopt;
  // With points the day always comes first.
  const bool has_points = scanner.rest().starts_with('.');
  const std::string_view marks = has_points ? "." : "/-";
  if (!scanner.skip(marks) || !scanner.short_number(31, date.month) || !scanner.skip(marks) ||
      !scanner.number(4, kLastYear, date.year))
    return std::nullopt;
  if (has_points) return date;
  if (date.month > 12) std::swap(date.day, date.month);
  date.is_ambiguous = date.day <= 12 && date.day != date.month;
  return date;
}

/// "15:04", "15:04:05.25" or "3:04:05 PM". The second is the fraction of a second.
std::optional<std::pair<chrono::seconds, Duration>> parse_time_of_day(Scanner& scanner) {
  int hour = 0;
  int minute = 0;
  int second = 0;
  Duration fraction{};
  if (!scanner.short_number(23, hour) || !scanner.skip(":") || !scanner.number(2, 59, minute))
    return std::nullopt;
  if (scanner.skip(":")) {
    if (!scanner.number(2, 60, second)) return std::nullopt;
    fraction = scanner.fraction(kNanosPerSecond);
  }
  Scanner ahead = scanner;
  ahead.skip_spaces();
  const bool is_afternoon = ahead.skip("Pp");
  if ((is_afternoon || ahead.skip("Aa")) && ahead.skip("Mm")) {
    if (hour < 1 || hour > 12) return std::nullopt;
    hour = hour % 12 + (is_afternoon ? 12 : 0);
    scanner = ahead;
  }
  return std::pair(chrono::seconds((hour * 60 + minute) * 60 + second), fraction);
}

/// Reads on from the date up to the zone.
std::optional<std::pair<LocalTime, Duration>> parse_wall_clock(const WrittenDate& written,
                                                               Scanner& scanner) {
  const auto date = chrono::year(written.year) / written.month / written.day;
  if (written.year < 1970 || !date.ok()) return std::nullopt;
  const LocalTime midnight = chrono::local_days(date);
  if (!scanner.skip("Tt ,")) return std::pair(midnight, Duration{});
  scanner.skip_spaces();
  const auto clock = parse_time_of_day(scanner);
  if (!clock) return std::nullopt;
  return std::pair(midnight + clock->first, clock->second);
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
  const auto date = parse_date(scanner);
  if (date && date->is_ambiguous) {
    return because("{} is ambiguous: the day or the month may come first; put the year first",
                   excerpt(text));
  }
  if (const auto wall_clock = date ? parse_wall_clock(*date, scanner) : std::nullopt) {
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
