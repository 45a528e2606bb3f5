#include "node/process/terminal.hpp"

#include <unistd.h>

#include <utility>

#include "base/os/signals.hpp"

namespace jobwarden {
namespace {

std::optional<termios> modes_of(int terminal) {
  termios modes{};
  if (::tcgetattr(terminal, &modes) != 0) return std::nullopt;
  return modes;
}

}  // namespace

Terminal::Terminal(bool usable) {
  for (int stream = STDIN_FILENO; usable && stream <= STDERR_FILENO && descriptor_ < 0; ++stream) {
    if (::tcgetpgrp(stream) >= 0 && ::tcgetsid(stream) == ::getsid(0)) descriptor_ = stream;
  }
}

bool Terminal::lend_to_new_job() {
  if (descriptor_ < 0 || ::tcgetpgrp(descriptor_) != ::getpgrp()) return false;
  own_modes_ = modes_of(descriptor_);
  return is_lent();
}

bool Terminal::lend_to(pid_t group) {
  if (!lend_to_new_job()) return false;
  if (job_modes_) ::tcsetattr(descriptor_, TCSANOW, &*job_modes_);
  return ::tcsetpgrp(descriptor_, group) == 0;
}

void Terminal::take_back() {
  const auto modes = std::exchange(own_modes_, std::nullopt);
  if (!modes) return;
  const BlockedSignals from_the_background(signal_set({SIGTTOU}));
  job_modes_ = modes_of(descriptor_);
  ::tcsetpgrp(descriptor_, ::getpgrp());
  ::tcsetattr(descriptor_, TCSANOW, &*modes);
}

void stop_as_by_terminal(bool whole_group) {
  struct sigaction action{};
  struct sigaction handler{};
  action.sa_handler = SIG_IGN;
  ::sigaction(SIGTSTP, &action, &handler);
  if (whole_group) ::kill(0, SIGTSTP);
  // Not SIGSTOP: where no shell could continue us, the kernel discards this one.
  action.sa_handler = SIG_DFL;
  ::sigaction(SIGTSTP, &action, nullptr);
  const sigset_t stop = signal_set({SIGTSTP});
  sigset_t mask;
  ::pthread_sigmask(SIG_UNBLOCK, &stop, &mask);
  ::raise(SIGTSTP);
  ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  ::sigaction(SIGTSTP, &handler, nullptr);
}

}  // namespace jobwarden
