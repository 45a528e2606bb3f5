#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/os/files.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden {

/// "jobwarden: <text>", as one printable line.
std::string notice(std::string_view text);

void print_error(std::string_view text);

/// Whether it is a terminal that shows colours, and NO_COLOR is not set.
bool wants_colour(int descriptor);

/// To standard output for "-", else atomically to the file.
Result<void> write_output(const std::string& path, std::string_view text,
                          Readers readers = Readers::by_umask);

using Write = std::function<void(std::string_view)>;
/// The same, for a text that `produce` gives in parts. Throws Failure.
void stream_output(const std::string& path, Readers readers,
                   const std::function<void(const Write&)>& produce);

/// A job's command can hold secrets.
Readers readers_of(std::span<const JobReport> reports);

}  // namespace jobwarden
