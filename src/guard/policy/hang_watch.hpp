#pragma once

#include "guard/policy/guard_options.hpp"
#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// A cause to stop: the job has made no step, or without a helper done no work, for too long.
class HangWatch {
 public:
  HangWatch(Orders& orders, const GuardOptions& options) : orders_(orders), options_(options) {}

  void start_anew() {
    last_sign_ = orders_.now();
    saving_ = has_warned_ = false;
  }
  void note_helper(bool present) {
    if (std::exchange(on_helper_, present) != present) note({});
  }
  void note(keeper::Pulse pulse) {
    // The signal for the stacks can wake it, but not mend it.
    if (has_warned_) return;
    start_anew();
    saving_ = pulse.saving;
  }
  /// Ranks that wait for each other spin, so with a helper only steps count.
  void note_work() {
    if (!on_helper_) note({});
  }
  /// A helper says itself when it saves.
  void excuse_save(Duration took) {
    if (!on_helper_) last_sign_ = std::min(last_sign_ + took, orders_.now());
  }

  Deadline deadline() const {
    // The helpers tell of a step at most ten times a second.
    constexpr Duration kPulse = std::chrono::milliseconds(100);
    constexpr Duration kTimeToPrint = std::chrono::seconds(1);
    if (!options_.hang_timeout) return std::nullopt;
    return last_sign_ + patience() + kPulse + (has_warned_ ? kTimeToPrint : Duration::zero());
  }

  Duration length() const { return orders_.now() - last_sign_; }

  /// To be called at the deadline. True if the job is to be killed now.
  bool give_up() {
    if (std::exchange(has_warned_, true)) return true;
    orders_.warn("the job has hung: {} for {}", on_helper_ ? "no step" : "no CPU or GPU work",
                 format_duration(patience()));
    if (!on_helper_) return true;
    orders_.give(keeper::PrintStacks{});
    last_sign_ = orders_.now() - patience();
    return false;
  }

 private:
  Duration patience() const {
    const Duration timeout = options_.hang_timeout.value_or(Duration{});
    // A save can hang too.
    return saving_ ? capped_seconds(10 * to_seconds(std::max(timeout, options_.checkpoint_grace)))
                   : timeout;
  }

  Orders& orders_;
  const GuardOptions& options_;
  Duration last_sign_{};
  bool on_helper_ = false;
  bool saving_ = false;
  bool has_warned_ = false;
};

}  // namespace jobwarden::policy
