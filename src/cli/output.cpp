#include "cli/output.hpp"

#include <unistd.h>

#include "core/text.hpp"
#include "os/descriptor.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace jobwarden {

std::string notice(std::string_view text) {
  return fmt::format("jobwarden: {}\n", printable(text));
}

void print_error(std::string_view text) { write_all(STDERR_FILENO, text); }

bool wants_colour(int descriptor) {
  return ::isatty(descriptor) != 0 && !variable("NO_COLOR") && variable("TERM") != "dumb";
}

Result<void> write_output(const std::string& path, std::string_view text) {
  if (path != "-") return write_file_atomically(path, text);
  return write_all(STDOUT_FILENO, text).map_error([](const std::string& reason) {
    return "cannot write to standard output: " + reason;
  });
}

}  // namespace jobwarden
