#pragma once

#include <csignal>
#include <map>
#include <optional>
#include <vector>

#include "base/os/descriptor.hpp"

namespace jobwarden {

/// Turns signals into something a loop can wait for. It uses handlers, not signalfd, because a
/// library cannot block signals in its host's other threads.
class SignalInbox {
 public:
  SignalInbox();
  SignalInbox(const SignalInbox&) = delete;
  SignalInbox& operator=(const SignalInbox&) = delete;
  ~SignalInbox();

  /// Catches these until destroyed. One inbox of a process may do so at a time. What was ignored
  /// stays ignored, except SIGINT sent with kill: shells ignore it in every background job.
  void catch_signals(const std::vector<int>& signals);

  /// As if the signal had arrived. Safe from any thread.
  void post(int signal) const;

  int descriptor() const { return reading_.get(); }
  std::optional<int> next() const;

 private:
  Descriptor reading_;
  Descriptor writing_;
  std::map<int, struct sigaction> replaced_;
};

}  // namespace jobwarden
