#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/import/gpu_rows.hpp"
#include "analysis/input/input.hpp"
#include "analysis/input/time_check.hpp"
#include "base/calendar/time_zone.hpp"

namespace jobwarden {

/// What `date` printed between the rows of a log, as in `while :; do date; nvidia-smi ...; done`.
class DateLines {
 public:
  /// Takes the line just read if it is a date: epoch seconds, ISO 8601, or in English words.
  bool take(std::string_view line, const Input& input, const TimeZone& local_zone);
  std::uint32_t count() const { return static_cast<std::uint32_t>(lines_.size()); }

  /// Gives the rows their times, if each sweep has a date line of its own. Throws Failure if a
  /// date is then ambiguous.
  bool give_times(std::vector<GpuRows>& cards, const std::string& file, TimeCheck& check) const;

 private:
  struct DateLine {
    std::string text;
    std::size_t number = 0;
    Result<Time> time;
  };

  std::vector<Time> times(const std::string& file, TimeCheck& check) const;

  std::vector<DateLine> lines_;
};

}  // namespace jobwarden
