#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/os/files.hpp"

namespace jobwarden {

/// "jobwarden: <text>", as one printable line.
std::string notice(std::string_view text);

void print_error(std::string_view text);
void log_line(const std::string& text);

/// Whether it is a terminal that shows colours, and NO_COLOR is not set.
bool wants_colour(int descriptor);

using Write = std::function<void(std::string_view)>;
/// As write_output(), for a text that `produce` gives in parts. Throws Failure.
void stream_output(const std::string& path, Readers readers,
                   const std::function<void(const Write&)>& produce);

}  // namespace jobwarden
