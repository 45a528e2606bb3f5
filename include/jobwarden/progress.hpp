// Tells the supervisor how far a job has got. There is nothing to link.
//
//   jobwarden::log({.step = step, .loss = loss});
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace jobwarden {

/// Each may be left out.
struct LogEntry {
  std::optional<double> step{};    ///< How many are done.
  std::optional<double> loss{};    ///< The latest.
  std::optional<double> tokens{};  ///< The total so far.
};

/// It never waits, does nothing without a supervisor, and may be called from any thread.
inline void log(const LogEntry& entry) noexcept {
  const char* path = std::getenv("JOBWARDEN_PROGRESS");
  if (path == nullptr) return;
  std::array<char, 128> line{};
  char* end = line.data();
  const auto add = [&](std::string_view key, std::optional<double> value) {
    constexpr int kLongestNumber = 32;
    if (!value) return;
    end += key.copy(end, key.size());
    end = std::to_chars(end, end + kLongestNumber, *value).ptr;
  };
  add(" step=", entry.step);
  add(" loss=", entry.loss);
  add(" tokens=", entry.tokens);
  *end++ = '\n';

  const int old_error = errno;
  const int file = ::open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC);
  if (file >= 0) {
    [[maybe_unused]] const auto written =
        ::write(file, line.data(), static_cast<std::size_t>(end - line.data()));
    ::close(file);
  }
  errno = old_error;
}

}  // namespace jobwarden
