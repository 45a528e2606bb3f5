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
    return options_.max_restarts && launches_ > *options_.max_restarts && !again_as_typed_;
  }

  void note_refused_arguments() { refused_arguments_ = true; }

  /// For a job that has ended by itself. True if it gets another launch all the same.
  bool tries_again(Orders& orders) {
    again_as_typed_ = std::exchange(refused_arguments_, false);
    if (again_as_typed_)
      orders.warn("the job seems to refuse the resume arguments, so it runs once more as typed");
    return again_as_typed_;
  }

  Launch next(bool on_cpu) {
    if (!again_as_typed_) ++launches_;
    on_cpu_ = on_cpu_ || on_cpu;
    refused_arguments_ = false;
    return {launches_ > 1 || options_.resume, on_cpu_, std::exchange(again_as_typed_, false)};
  }

 private:
  const GuardOptions& options_;
  int launches_ = 0;
  bool on_cpu_ = false;
  bool refused_arguments_ = false;
  bool again_as_typed_ = false;
};

}  // namespace jobwarden::policy
