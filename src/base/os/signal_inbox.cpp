#include "base/os/signal_inbox.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>

#include "base/os/signals.hpp"

namespace jobwarden {
namespace {

std::atomic<const SignalInbox*> catching_inbox = nullptr;
std::atomic<pid_t> catching_process = 0;

void on_signal(int signal, siginfo_t* /*info*/, void* /*context*/) {
  const int saved_errno = errno;
  const SignalInbox* inbox = catching_inbox;
  if (::getpid() != catching_process) {
    // A fork of the host inherited this handler, and should end as it would without us.
    ::signal(signal, SIG_DFL);
    ::raise(signal);
  } else if (inbox != nullptr) {
    inbox->post(signal);
  }
  errno = saved_errno;
}

void on_signal_unless_typed(int signal, siginfo_t* info, void* context) {
  if (info->si_code != SI_KERNEL) on_signal(signal, info, context);
}

}  // namespace

SignalInbox::SignalInbox() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
    throw Failure("cannot create a pipe: {}", error_text());
  }
  reading_ = Descriptor(ends[0]);
  writing_ = Descriptor(ends[1]);
}

SignalInbox::~SignalInbox() {
  for (const auto& [signal, action] : replaced_) ::sigaction(signal, &action, nullptr);
  if (catching_inbox == this) catching_inbox = nullptr;
}

void SignalInbox::catch_signals(const std::vector<int>& signals) {
  catching_inbox = this;
  catching_process = ::getpid();
  for (const int signal : signals) {
    const bool ignored = is_ignored(signal);
    if ((ignored && signal != SIGINT) || replaced_.contains(signal)) continue;
    struct sigaction action{};
    action.sa_sigaction = ignored ? on_signal_unless_typed : on_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigaction(signal, &action, &replaced_[signal]);
  }
}

void SignalInbox::post(int signal) const {
  const auto byte = static_cast<unsigned char>(signal);
  // A full pipe holds plenty of signals already.
  [[maybe_unused]] const auto written = ::write(writing_.get(), &byte, 1);
}

std::optional<int> SignalInbox::next() const {
  unsigned char byte = 0;
  if (::read(reading_.get(), &byte, 1) != 1) return std::nullopt;
  return byte;
}

}  // namespace jobwarden
