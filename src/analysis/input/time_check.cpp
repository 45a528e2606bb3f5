#include "analysis/input/time_check.hpp"

#include "base/core/text.hpp"

namespace jobwarden {

void TimeCheck::add(const TimeCheck& part, const std::string& file, std::size_t lines_before) {
  if (part.earliest_.time > part.latest_.time) return;
  for (const Seen* seen : {&part.earliest_, &part.latest_})
    add(seen->time, seen->text, file, lines_before + seen->line);
}

void TimeCheck::add(Time time, std::string_view text, const std::string& file, std::size_t line) {
  const auto keep = [&](Seen& seen) {
    seen.time = time;
    seen.text = text;
    if (seen.file != file) seen.file = file;
    seen.line = line;
  };
  if (time < earliest_.time) keep(earliest_);
  if (time > latest_.time) keep(latest_);
}

void TimeCheck::require_plausible() const {
  using std::chrono::seconds;
  // The years 2000 to 2099 as spreadsheets count them.
  constexpr Span kDayNumbers{Time(seconds(36'526)), Time(seconds(73'051))};
  // Less than this is seconds since some start; the end is the year 2000.
  constexpr Span kTooEarly{Time(seconds(10'000'000)), Time(seconds(946'684'799))};
  if (earliest_.time > latest_.time) return;
  const auto describe = [](const Seen& seen) {
    return fmt::format("{}:{}: the time {}", seen.file, seen.line, excerpt(seen.text));
  };
  if (kDayNumbers.contains(earliest_.time) && kDayNumbers.contains(latest_.time)) {
    throw Failure("{} looks like a spreadsheet's day number; save times as 2026-01-05 10:00:00",
                  describe(earliest_));
  }
  if (kTooEarly.contains(earliest_.time)) {
    throw Failure("{} would be {}; does it lack a digit?", describe(earliest_),
                  format_utc(earliest_.time));
  }
  if (latest_.time - earliest_.time > std::chrono::years(10)) {
    throw Failure("{} is {}, but {} is {}; no job lasts that long", describe(earliest_),
                  format_utc(earliest_.time), describe(latest_), format_utc(latest_.time));
  }
}

}  // namespace jobwarden
