#include "node/process/process_info.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/files.hpp"

// The headers of RHEL 8 lack them. New system calls have one number on all architectures.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

namespace jobwarden {
namespace {

std::string read_process_file(pid_t pid, const char* file) {
  return read_file(fmt::format("/proc/{}/{}", pid, file)).value_or("");
}

}  // namespace

std::optional<ProcessInfo> parse_process_stat(std::string_view text) {
  constexpr std::uint64_t kForkedWithoutExec = 0x40;  // The kernel's PF_FORKNOEXEC.
  // The name in between may hold spaces and brackets.
  const auto name_end = text.rfind(')');
  const auto pid = parse_number<pid_t>(text.substr(0, text.find(' ')));
  if (!pid || name_end == std::string_view::npos) return std::nullopt;
  const auto fields = words(text.substr(name_end + 1));
  if (fields.size() < 22) return std::nullopt;
  // Numbered as in proc(5).
  const auto field = [&](std::size_t number) {
    return number - 3 < fields.size() ? parse_number<std::uint64_t>(fields[number - 3]).value_or(0)
                                      : 0;
  };
  return ProcessInfo{.id = {*pid, field(22)},
                     .parent = static_cast<pid_t>(field(4)),
                     .ended = (fields[0] == "Z" || fields[0] == "X") && field(20) <= 1,
                     .reaped = fields[0] == "X" && field(20) <= 1,
                     .wait_status = static_cast<int>(field(52)),
                     .stopped = fields[0] == "T" || fields[0] == "t",
                     .forked_without_exec = (field(9) & kForkedWithoutExec) != 0,
                     .ignores_children = (field(33) & signal_bit(SIGCHLD)) != 0,
                     .own_cpu_ticks = field(14) + field(15),
                     .reaped_cpu_ticks = field(16) + field(17),
                     .resident_pages = field(24)};
}

std::optional<ProcessInfo> read_process(pid_t pid) {
  return parse_process_stat(read_process_file(pid, "stat"));
}

bool is_alive(ProcessId process) {
  const auto now = read_process(process.pid);
  return now && now->id == process && !now->ended;
}

std::optional<std::string> process_field(pid_t pid, const char* file, std::string_view name) {
  return field_of(read_process_file(pid, file), name);
}

std::vector<std::string> process_strings(pid_t pid, const char* file) {
  const std::string text = read_process_file(pid, file);
  const auto fields = split(text, '\0');
  return {fields.begin(), fields.end() - (fields.back().empty() ? 1 : 0)};
}

namespace {

std::uint64_t signal_mask(pid_t pid, std::string_view name) {
  const std::string mask = process_field(pid, "status", name).value_or("");
  std::uint64_t bits = 0;
  std::from_chars(mask.data(), mask.data() + mask.size(), bits, 16);
  return bits;
}

}  // namespace

std::uint64_t caught_signals(pid_t pid) { return signal_mask(pid, "SigCgt"); }
std::uint64_t ignored_signals(pid_t pid) { return signal_mask(pid, "SigIgn"); }

std::string process_link(pid_t pid, const char* link) {
  std::error_code ignored;
  const std::string path =
      std::filesystem::read_symlink(fmt::format("/proc/{}/{}", pid, link), ignored);
  return path.substr(0, path.rfind(" (deleted)"));
}

std::string executable_name(pid_t pid) { return Path(process_link(pid, "exe")).filename(); }

void send_signal(ProcessId process, int signal) {
  // The descriptor pins whatever has the number now; the start time then says if it is ours.
  const Descriptor pinned(static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0)));
  if (!is_alive(process)) return;
  if (pinned) {
    ::syscall(SYS_pidfd_send_signal, pinned.get(), signal, nullptr, 0);
  } else {
    ::kill(process.pid, signal);  // Linux before 5.3.
  }
}

}  // namespace jobwarden
