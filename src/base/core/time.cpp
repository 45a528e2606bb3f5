#include "base/core/time.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <optional>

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

  bool skip(std::string_view any_of) {
    if (rest_.empty() || any_of.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view digits(std::size_t most = std::string_view::npos) {
    const auto found = rest_.substr(0, std::min(most, rest_.find_first_not_of("0123456789")));
    rest_.remove_prefix(found.size());
    return found;
  }

  bool number(std::size_t width, int largest, int& value) {
    const auto found = digits(width);
    value = parse_number<int>(found).value_or(0);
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

std::optional<Duration> parse_zone(Scanner& scanner) {
  scanner.skip(" ");
  if (scanner.skip("Zz")) return Duration::zero();
  const bool west = scanner.skip("-");
  int hours = 0;
  int minutes = 0;
  if (!(west || scanner.skip("+")) || !scanner.number(2, 23, hours)) return std::nullopt;
  if ((scanner.skip(":") || !scanner.at_end()) && !scanner.number(2, 59, minutes)) {
    return std::nullopt;
  }
  return chrono::minutes(hours * 60 + minutes) * (west ? -1 : 1);
}

/// Nothing if the clocks skipped that time, or showed it twice.
std::optional<Time> local_time(const std::tm& shown) {
  std::optional<Time> found;
  for (const int summer : {0, 1}) {
    std::tm fields = shown;
    fields.tm_isdst = summer;
    const Time time{chrono::seconds(std::mktime(&fields))};
    if (fields.tm_isdst != summer) continue;
    if (found) return std::nullopt;
    found = time;
  }
  return found;
}

std::optional<Time> parse_iso(std::string_view text, bool& in_clock_change) {
  Scanner scanner(text);
  int year = 0;
  int month = 0;
  std::tm fields{};
  if (!scanner.number(4, 2199, year) || year < 1970 || !scanner.skip("-/") ||
      !scanner.number(2, 12, month) || !scanner.skip("-/") ||
      !scanner.number(2, 31, fields.tm_mday) ||
      !(chrono::year(year) / month / fields.tm_mday).ok()) {
    return std::nullopt;
  }
  Duration fraction{};
  if (scanner.skip("Tt ")) {
    if (!scanner.number(2, 23, fields.tm_hour) || !scanner.skip(":") ||
        !scanner.number(2, 59, fields.tm_min)) {
      return std::nullopt;
    }
    if (scanner.skip(":")) {
      if (!scanner.number(2, 60, fields.tm_sec)) return std::nullopt;
      fraction = scanner.fraction(kNanosPerSecond);
    }
  }
  fields.tm_year = year - 1900;
  fields.tm_mon = month - 1;

  if (scanner.at_end()) {
    const auto local = local_time(fields);
    in_clock_change = !local;
    return local ? std::optional(*local + fraction) : std::nullopt;
  }
  const auto offset = parse_zone(scanner);
  if (!offset || !scanner.at_end()) return std::nullopt;
  return Time(chrono::seconds(timegm(&fields))) + fraction - *offset;
}

std::string format_with(std::tm* (*break_down)(const std::time_t*, std::tm*), Time time,
                        const char* pattern) {
  const std::time_t seconds = chrono::floor<chrono::seconds>(time).time_since_epoch().count();
  std::tm fields{};
  break_down(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

}  // namespace

Result<Time> parse_time(std::string_view text) {
  if (const auto time = parse_epoch(text)) return *time;
  bool in_clock_change = false;
  if (const auto time = parse_iso(text, in_clock_change)) return *time;
  if (in_clock_change)
    return because(
        "{} is ambiguous: the clocks changed then; give its offset, or --timezone +HH:MM",
        excerpt(text));
  return because("expected a time in epoch seconds or ISO 8601 (2026-01-05T10:00:00Z), found {}",
                 excerpt(text));
}

std::string format_utc(Time time) { return format_with(gmtime_r, time, "%Y-%m-%dT%H:%M:%SZ"); }

std::string format_local(Time time, const char* pattern) {
  return format_with(localtime_r, time, pattern);
}

std::string format_duration(Duration duration) {
  const double seconds = to_seconds(duration);
  if (seconds < 0.995) return fmt::format("{:.2f} s", seconds);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace jobwarden
