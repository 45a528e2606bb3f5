#pragma once

// A signal that asks the trainer to save.

#include <signal.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdio>
#include <iostream>
#include <utility>

namespace jobwarden::checkpoint_detail {

/// Notes a signal while this lives. What it did before still happens: a handler is called at once,
/// unless the signal is one that ends the trainer. That waits for give_back().
class CaughtSignal {
 public:
  CaughtSignal(int number, bool ends) : number_(number) {
    struct sigaction present{};
    ::sigaction(number, nullptr, &present);
    if (ends && present.sa_handler == SIG_IGN) return;  // As under nohup.
    Slot& slot = slot_of(number);
    if (present.sa_sigaction != on_signal) slot.earlier = present;
    slot.ends = ends;
    slot.owner = ::getpid();
    slot.arrived = false;
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    catching_ = ::sigaction(number, &action, nullptr) == 0;
  }
  CaughtSignal(const CaughtSignal&) = delete;
  CaughtSignal& operator=(const CaughtSignal&) = delete;
  ~CaughtSignal() { give_back(); }

  bool arrived() const { return catching_ && slot_of(number_).arrived; }
  bool take() const { return catching_ && slot_of(number_).arrived.exchange(false); }

  void give_back() {
    Slot& slot = slot_of(number_);
    if (!std::exchange(catching_, false)) return;
    ::sigaction(number_, &slot.earlier, nullptr);
    if (!slot.ends || !slot.arrived.exchange(false) || slot.owner != ::getpid()) return;
    std::cout.flush();
    std::fflush(nullptr);
    ::raise(number_);
  }

 private:
  struct Slot {
    struct sigaction earlier;
    bool ends;
    pid_t owner;
    std::atomic<bool> arrived;
  };

  static Slot& slot_of(int number) { return slots_[static_cast<std::size_t>(number) % NSIG]; }

  static void on_signal(int number, siginfo_t* info, void* context) {
    Slot& slot = slot_of(number);
    slot.arrived = true;
    const struct sigaction& earlier = slot.earlier;
    if (slot.ends) {
      // A fork has nothing to save.
      if (slot.owner != ::getpid() && ::sigaction(number, &earlier, nullptr) == 0) ::raise(number);
    } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
      earlier.sa_sigaction(number, info, context);
    } else if (earlier.sa_handler != SIG_DFL && earlier.sa_handler != SIG_IGN) {
      earlier.sa_handler(number);
    }
  }

  static inline std::array<Slot, NSIG> slots_{};
  int number_;
  bool catching_ = false;
};

}  // namespace jobwarden::checkpoint_detail
