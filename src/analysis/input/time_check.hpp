#pragma once

#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "base/core/time.hpp"

namespace jobwarden {

/// Catches times that parse but cannot be meant: almost any number is some epoch time.
class TimeCheck {
 public:
  /// `text` is the time as that line has it.
  void add(Time time, std::string_view text, const std::string& file, std::size_t line);
  bool covers(Time time) const { return earliest_.time <= time && time <= latest_.time; }
  /// Takes the times of a part of a file, whose lines were counted from its own start.
  void add(const TimeCheck& part, const std::string& file, std::size_t lines_before);

  /// Throws Failure, with the line, unless the times can be those of one job.
  void require_plausible() const;

 private:
  struct Seen {
    Time time;
    std::string text;
    std::string file;
    std::size_t line = 0;
  };

  Seen earliest_{Time::max()};
  Seen latest_{Time::min()};
};

}  // namespace jobwarden
