#pragma once

#include <string>
#include <string_view>

#include "core/result.hpp"

namespace jobwarden {

/// "jobwarden: <text>", as one printable line.
std::string notice(std::string_view text);

void print_error(std::string_view text);

/// Whether it is a terminal that shows colours, and NO_COLOR is not set.
bool wants_colour(int descriptor);

/// To standard output for "-", else atomically to the file.
Result<void> write_output(const std::string& path, std::string_view text);

}  // namespace jobwarden
