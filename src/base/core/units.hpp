#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jobwarden {

/// What a value in `from` is multiplied by to be in `to`; nothing if they measure different things.
std::optional<double> unit_factor(std::string_view from, std::string_view to);

bool is_known_unit(std::string_view text);

struct ScaledUnit {
  std::string name;
  double divisor = 1;
};

/// The multiple of `unit` in which `value` reads best: 0.004 GB/s is shown in MB/s.
ScaledUnit readable_unit(std::string_view unit, double value);

/// About three significant digits, for people.
std::string format_figure(double value);

/// "-" for nothing.
std::string format_figure(std::optional<double> value);

}  // namespace jobwarden
