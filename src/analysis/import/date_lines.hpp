#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/import/gpu_rows.hpp"
#include "analysis/input/input.hpp"
#include "analysis/input/text_pieces.hpp"
#include "analysis/input/time_check.hpp"
#include "base/calendar/time_zone.hpp"

namespace jobwarden {

/// What `date` printed between the rows of a log, as in `while :; do date; nvidia-smi ...; done`.
class DateLines {
 public:
  /// Takes the line if it is a date: epoch seconds, ISO 8601, or in English words.
  bool take(const TextLine& line, const TimeZone& local_zone);
  std::uint32_t count() const { return static_cast<std::uint32_t>(times_.size()); }

  /// Gives the rows their times, if each sweep has a date line of its own. Throws Failure if a
  /// date is then ambiguous.
  bool give_times(std::vector<GpuRows>& cards, const std::string& file, TimeCheck& check) const;

 private:
  std::vector<Time> spread_times() const;

  std::vector<Time> times_;
  TimeCheck check_;
  std::string problem_;  // With the first that is ambiguous.
};

}  // namespace jobwarden
