#include "base/os/signals.hpp"

#include <pthread.h>

#include <array>
#include <utility>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr auto kNames = std::to_array<std::pair<int, std::string_view>>(
    {{SIGHUP, "SIGHUP"},     {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
     {SIGABRT, "SIGABRT"},   {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},   {SIGKILL, "SIGKILL"},
     {SIGUSR1, "SIGUSR1"},   {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}, {SIGPIPE, "SIGPIPE"},
     {SIGALRM, "SIGALRM"},   {SIGTERM, "SIGTERM"}, {SIGCONT, "SIGCONT"}, {SIGSTOP, "SIGSTOP"},
     {SIGTSTP, "SIGTSTP"},   {SIGURG, "SIGURG"},   {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"},
     {SIGWINCH, "SIGWINCH"}, {SIGPWR, "SIGPWR"}});

}  // namespace

sigset_t all_signals() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

sigset_t signal_set(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

bool is_ignored(int signal) {
  struct sigaction action{};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

std::optional<int> parse_signal(std::string_view text) {
  if (const auto number = parse_number<int>(text)) {
    return *number > 0 && *number <= SIGRTMAX ? number : std::nullopt;
  }
  const std::string wanted = lower_case(text);
  for (const auto& [number, name] : kNames) {
    if (wanted == lower_case(name) || "sig" + wanted == lower_case(name)) return number;
  }
  return std::nullopt;
}

std::string signal_name(int signal) {
  for (const auto& [number, name] : kNames) {
    if (number == signal) return std::string(name);
  }
  return fmt::format("signal {}", signal);
}

BlockedSignals::BlockedSignals(const sigset_t& signals) {
  ::pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

BlockedSignals::~BlockedSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace jobwarden
