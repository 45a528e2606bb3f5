#include "front/cli/output.hpp"

#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/environment.hpp"
#include "base/os/replacing_file.hpp"

namespace jobwarden {

std::string notice(std::string_view text) {
  return fmt::format("jobwarden: {}\n", printable(text));
}

void print_error(std::string_view text) { std::ignore = write_all(STDERR_FILENO, text); }

void log_line(const std::string& text) { print_error(notice(text)); }

bool wants_colour(int descriptor) {
  return ::isatty(descriptor) != 0 && !variable("NO_COLOR") && variable("TERM") != "dumb";
}

void stream_output(const std::string& path, Readers readers,
                   const std::function<void(const Write&)>& produce) {
  if (path == "-") {
    produce([](std::string_view part) { or_throw(write_output("-", part)); });
    return;
  }
  ReplacingFile file(path, readers);
  produce([&](std::string_view part) { or_throw(file.write(part)); });
  or_throw(file.commit());
}

}  // namespace jobwarden
