#include "base/os/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <thread>

#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "base/os/signals.hpp"

namespace jobwarden {

using namespace std::chrono_literals;

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const auto& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> assignments(const Environment& environment) {
  std::vector<std::string> variables;
  variables.reserve(environment.size());
  for (const auto& [name, value] : environment)
    variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

Child::~Child() {
  // While it is our unreaped child, no other process or group can have its id.
  siginfo_t status{};
  if (pid_ == 0 || ::waitid(P_PID, pid_, &status, WEXITED | WNOHANG | WNOWAIT) != 0) return;
  if (::kill(-pid_, SIGKILL) != 0) ::kill(pid_, SIGKILL);
  if (!wait(20ms)) release();
}

std::optional<int> Child::wait(Duration limit) {
  const Duration deadline = monotonic_now() + limit;
  for (Duration nap = 50us; pid_ != 0; nap = std::min<Duration>(nap * 2, 10ms)) {
    int status = 0;
    // ECHILD also means that it has ended: a library's host may ignore SIGCHLD.
    if (::waitpid(pid_, &status, WNOHANG) != 0) {
      pid_ = 0;
      return status;
    }
    if (monotonic_now() >= deadline) break;
    std::this_thread::sleep_for(nap);
  }
  return std::nullopt;
}

void Child::release() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return;
  try {
    start_detached([pid] { ::waitpid(pid, nullptr, 0); });
  } catch (const std::system_error&) {
    return;  // Out of threads: a zombie is the lesser harm.
  }
}

tl::expected<Child, int> spawn(const SpawnOptions& options) {
  // Duplicating a descriptor onto itself clears its close-on-exec flag only from glibc 2.29 on.
  std::vector<Descriptor> copies;
  for (const int passed : options.passed) {
    const int copy = ::fcntl(passed, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0) return tl::unexpected(errno);
    copies.emplace_back(copy);
  }

  posix_spawn_file_actions_t files;
  ::posix_spawn_file_actions_init(&files);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO && !options.keep_streams; ++stream) {
    if (const int given = stream == STDIN_FILENO ? options.input : options.output; given >= 0) {
      ::posix_spawn_file_actions_adddup2(&files, given, stream);
    } else {
      ::posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
    }
  }
  for (std::size_t at = 0; at < copies.size(); ++at)
    ::posix_spawn_file_actions_adddup2(&files, copies[at].get(), options.passed[at]);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  const sigset_t blocked = options.block_signals ? all_signals() : signal_set({});
  ::posix_spawnattr_setsigmask(&attributes, &blocked);
  ::posix_spawnattr_setflags(
      &attributes, POSIX_SPAWN_SETSIGMASK | (options.own_group ? POSIX_SPAWN_SETPGROUP : 0));

  const auto variables = assignments(options.environment.value_or(Environment()));
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, options.program.c_str(), &files, &attributes,
                                   c_strings(options.argv).data(),
                                   options.environment ? c_strings(variables).data() : environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&files);
  if (error != 0) return tl::unexpected(error);
  return Child(pid);
}

Result<CommandOutput> capture(const std::vector<std::string>& argv, Duration limit,
                              bool block_signals) {
  constexpr std::size_t kMostOutput = 1U << 20U;
  const Duration deadline = monotonic_now() + limit;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return because("no pipe: {}", error_text());
  const Descriptor reading(ends[0]);
  auto child = spawn({.program = argv.front(),
                      .argv = argv,
                      .block_signals = block_signals,
                      .output = Descriptor(ends[1]).get()});
  if (!child) return CommandOutput{child.error() == ENOENT ? 127 : 126, error_text(child.error())};

  std::string text;
  while (monotonic_now() < deadline && text.size() < kMostOutput) {
    if (!wait_readable({reading.get()}, deadline - monotonic_now())) continue;
    std::array<char, 4096> bytes;
    const auto count = ::read(reading.get(), bytes.data(), bytes.size());
    if (count > 0) {
      text.append(bytes.data(), count);
    } else if (const auto status = child->wait(deadline - monotonic_now())) {
      return CommandOutput{exit_code_of(*status), text};
    }
  }
  return because("{} gave no answer in {}", argv.front(), format_duration(limit));
}

int exit_code_of(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

}  // namespace jobwarden
