#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobwarden {

/// Whether it asks a program to end.
constexpr bool is_cancellation(int signal) {
  return signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
}

sigset_t all_signals();
sigset_t signal_set(const std::vector<int>& signals);
bool is_ignored(int signal);

/// "SIGUSR1", "usr1" or "10".
std::optional<int> parse_signal(std::string_view text);
std::string signal_name(int signal);

/// Blocks signals in this thread while it lives.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals);
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t before_{};
};

}  // namespace jobwarden
