#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobwarden {

/// Names one process for good: ids are reused, but not within one clock tick.
struct ProcessId {
  pid_t pid = 0;
  std::uint64_t start_ticks = 0;

  auto operator<=>(const ProcessId&) const = default;
  void serialize(auto& archive) { archive(pid, start_ticks); }
};

/// From /proc/PID/stat.
struct ProcessInfo {
  ProcessId id;
  pid_t parent = 0;
  bool ended = false;   ///< All its threads have, and it waits to be reaped.
  bool reaped = false;  ///< Its parent may have its CPU time already.
  int wait_status = 0;  ///< Once it has ended.
  bool stopped = false;
  bool forked_without_exec = false;
  bool ignores_children = false;  ///< So their CPU time is never added to its own.
  std::uint64_t own_cpu_ticks = 0;
  std::uint64_t reaped_cpu_ticks = 0;  ///< Of the children that it has waited for.
  std::uint64_t resident_pages = 0;
};

std::optional<ProcessInfo> parse_process_stat(std::string_view text);
std::optional<ProcessInfo> read_process(pid_t pid);
bool is_alive(ProcessId process);

/// The value of a "Name: value" line in a file of /proc/PID.
std::optional<std::string> process_field(pid_t pid, const char* file, std::string_view name);

/// The NUL-separated strings of /proc/PID/cmdline or environ.
std::vector<std::string> process_strings(pid_t pid, const char* file);

/// The signals that it has a handler for: bit N - 1 for signal N.
std::uint64_t caught_signals(pid_t pid);
std::uint64_t ignored_signals(pid_t pid);
constexpr std::uint64_t signal_bit(int signal) { return std::uint64_t{1} << (signal - 1); }

/// Where /proc/PID/exe or cwd leads.
std::string process_link(pid_t pid, const char* link);

/// The file name of its executable: a script's interpreter.
std::string executable_name(pid_t pid);

/// Never reaches a later process that has the same number.
void send_signal(ProcessId process, int signal);

}  // namespace jobwarden
