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

void print_error(std::string_view text) { write_all(STDERR_FILENO, text); }

bool wants_colour(int descriptor) {
  return ::isatty(descriptor) != 0 && !variable("NO_COLOR") && variable("TERM") != "dumb";
}

Result<void> write_output(const std::string& path, std::string_view text, Readers readers) {
  if (path != "-") return write_file_atomically(path, text, readers);
  return write_all(STDOUT_FILENO, text).map_error([](const std::string& reason) {
    return "cannot write to standard output: " + reason;
  });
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

Readers readers_of(std::span<const JobReport> reports) {
  const auto has_command = [](const JobReport& report) { return report.job.command.has_value(); };
  return std::ranges::any_of(reports, has_command) ? Readers::owner : Readers::by_umask;
}

}  // namespace jobwarden
