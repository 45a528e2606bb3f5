#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/os/descriptor.hpp"
#include "base/os/environment.hpp"

namespace jobwarden {

/// The null-terminated array that exec takes. It points into `strings`.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

/// "NAME=value" for each.
std::vector<std::string> assignments(const Environment& environment);

/// A process that we started. Destroying this kills it, but never waits long: it may be stuck in
/// a driver.
class Child {
 public:
  explicit Child(pid_t pid) : pid_(pid) {}
  Child(Child&& other) noexcept : pid_(std::exchange(other.pid_, 0)) {}
  Child& operator=(Child&& other) noexcept {
    std::swap(pid_, other.pid_);
    return *this;
  }
  ~Child();

  pid_t pid() const { return pid_; }

  /// The wait status, if it ends in time.
  std::optional<int> wait(Duration limit);

  /// Gives up ownership: the process is left to end by itself.
  void release();

 private:
  pid_t pid_;
};

struct SpawnOptions {
  std::string program;  ///< Searched for in PATH if it has no slash.
  std::vector<std::string> argv;
  std::vector<int> passed;    ///< Descriptors that stay open in the child, under the same numbers.
  bool keep_streams = false;  ///< Otherwise its standard streams are /dev/null.
  bool block_signals = false;
  bool own_group = false;  ///< Out of reach of the terminal's keys, and killed as a whole.
  int output = -1;         ///< Takes standard output and error.
  int input = -1;
  std::optional<Environment> environment;  ///< Otherwise ours.
};

/// The error is errno.
tl::expected<Child, int> spawn(const SpawnOptions& options);

struct CommandOutput {
  int exit_code = 0;  ///< 127 if there is no such program.
  std::string text;   ///< Standard output and error.
};

/// Runs a command to its end. Fails if that takes longer than `limit`.
Result<CommandOutput> capture(const std::vector<std::string>& argv, Duration limit,
                              bool block_signals = false);

/// As the shell reports a wait status.
int exit_code_of(int wait_status);

}  // namespace jobwarden
