#pragma once

#include "guard/policy/guard_options.hpp"
#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// Whether to go on once the job is gone, and with which launch.
class Relaunches {
 public:
  explicit Relaunches(const GuardOptions& options) : options_(options) {}

  bool none_yet() const { return launches_ == 0; }

  bool are_used_up() const {
    return options_.max_restarts && launches_ - retries_ - excused_ > *options_.max_restarts &&
           !again_as_typed_;
  }

  void note_refused_arguments() { refused_arguments_ = true; }

  /// For a job that has ended by itself. True if it gets another launch all the same.
  bool tries_again(Orders& orders) {
    again_as_typed_ = std::exchange(refused_arguments_, false);
    if (again_as_typed_)
      orders.warn("the job seems to refuse the resume arguments, so it runs once more as typed");
    return again_as_typed_;
  }

  bool repeats_as_typed() const { return again_as_typed_; }

  /// The next launch is not one of the restarts that --max-restarts counts.
  void excuse_next() {
    if (std::exchange(excused_after_, launches_) != launches_) ++excused_;
  }
  void note_broken_card(const std::string& text) { broken_card_ = text; }
  void note_checkpoint() { failed_since_checkpoint_ = false; }
  bool has_retries_left() const { return retries_ < options_.retries; }
  int retries() const { return retries_; }

  /// For a job that has failed and is gone. True if it gets another launch.
  bool retries_after(int exit_code, Orders& orders) {
    if (!has_retries_left()) return false;
    if (broken_card_) {
      orders.warn("the job is not retried on a card that is out of order: {}", *broken_card_);
      return false;
    }
    if (std::exchange(failed_since_checkpoint_, true)) {
      orders.warn("the job has failed twice with no new checkpoint in between; giving up");
      return false;
    }
    constexpr int kMostDoublings = 6;
    const Duration delay = std::chrono::seconds(1 << std::min(retries_++, kMostDoublings));
    orders.say("the job failed (exit {}); retry {} of {} in {}", exit_code, retries_,
               options_.retries, format_duration(delay));
    retry_at_ = orders.now() + delay;
    return true;
  }
  /// Set from a failure until its retry.
  Deadline retry_at() const { return retry_at_; }

  void move_to_cpu() { on_cpu_ = true; }

  Launch next() {
    if (!again_as_typed_) ++launches_;
    refused_arguments_ = false;
    return {launches_ > 1 || options_.resume, on_cpu_, std::exchange(again_as_typed_, false),
            std::exchange(retry_at_, std::nullopt).has_value()};
  }

 private:
  const GuardOptions& options_;
  int launches_ = 0;
  int retries_ = 0;
  int excused_ = 0;
  int excused_after_ = 0;
  std::optional<std::string> broken_card_;
  bool failed_since_checkpoint_ = false;
  Deadline retry_at_;
  bool on_cpu_ = false;
  bool refused_arguments_ = false;
  bool again_as_typed_ = false;
};

}  // namespace jobwarden::policy
