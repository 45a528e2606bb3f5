#pragma once

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// When a pause that the job's owner has asked for is to end.
class OwnersPause {
 public:
  /// The length counts from the moment when the job stands still.
  void begin(std::optional<Duration> length) {
    length_ = length;
    ends_at_.reset();
  }
  void cut_short() { length_ = Duration::zero(); }
  void note_standstill(Duration now) {
    if (const auto length = std::exchange(length_, std::nullopt)) ends_at_ = now + *length;
  }

  bool awaits_resume() const { return !length_ && !ends_at_; }
  Deadline ends_at() const { return length_ ? std::nullopt : ends_at_; }

 private:
  std::optional<Duration> length_;
  Deadline ends_at_;
};

}  // namespace jobwarden::policy
