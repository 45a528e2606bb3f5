#include "node/process/launch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/os/descriptor.hpp"
#include "base/os/signals.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden {
namespace {

/// Runs between fork and exec, so it must not allocate. Returns only if exec fails.
void become_job(const LaunchPlan& plan, char** argv, char** environment, const sigset_t& mask) {
  if (plan.terminal < 0) {
    ::setsid();
  } else {
    ::setpgid(0, 0);
    if (plan.foreground) ::tcsetpgrp(plan.terminal, ::getpid());
  }
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Python ignores these two, and a job started from it must not inherit that.
  ::signal(SIGPIPE, SIG_DFL);
  ::signal(SIGXFSZ, SIG_DFL);
  if (plan.outlive_hangup) ::signal(SIGHUP, SIG_IGN);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
  environ = environment;  // So that the job's own PATH is searched.
  ::execvp(argv[0], argv);
}

}  // namespace

tl::expected<pid_t, int> launch(const LaunchPlan& plan) {
  const auto variables = assignments(plan.environment);
  auto argv = c_strings(plan.argv);
  auto environment = c_strings(variables);
  const sigset_t mask = signal_set({});

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return tl::unexpected(errno);
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  const pid_t pid = ::fork();
  if (pid < 0) return tl::unexpected(errno);
  if (pid == 0) {
    become_job(plan, argv.data(), environment.data(), mask);
    const int error = errno;
    [[maybe_unused]] const auto written = ::write(writing.get(), &error, sizeof error);
    ::_exit(127);
  }
  writing = {};
  int error = 0;
  if (::read(reading.get(), &error, sizeof error) != sizeof error) return pid;
  ::waitpid(pid, nullptr, 0);
  return tl::unexpected(error);
}

}  // namespace jobwarden
