#pragma once

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// What the other guards of one training have decided, and what they have been told.
class Peers {
 public:
  explicit Peers(Orders& orders) : orders_(orders) {}

  bool exist() const { return exist_; }
  void note_known() { exist_ = true; }
  void note_restart() { restart_is_known_ = true; }
  void note_ready() { all_ready_ = true; }
  void note_ended(const Outcome& outcome) {
    if (!ending_ || ending_->state == JobState::completed) ending_ = outcome;
  }
  /// How one of them has ended, if any has.
  const std::optional<Outcome>& ending() const { return ending_; }

  void note_launch() { restart_is_known_ = is_waiting_ = all_ready_ = false; }

  void have_restart(bool after_failure) {
    if (exist_ && !std::exchange(restart_is_known_, true))
      orders_.give(RestartPeers{after_failure});
  }

  /// Also tells them that this guard is ready.
  bool let_launch() {
    if (exist_ && !std::exchange(is_waiting_, true)) orders_.give(AwaitPeers{});
    return !exist_ || all_ready_;
  }

  void leave(const Outcome& outcome) {
    if (exist_ && !std::exchange(has_left_, true)) orders_.give(LeavePeers{outcome});
  }

 private:
  Orders& orders_;
  bool exist_ = false;
  bool restart_is_known_ = false;
  bool is_waiting_ = false;
  bool all_ready_ = false;
  bool has_left_ = false;
  std::optional<Outcome> ending_;
};

}  // namespace jobwarden::policy
