#pragma once

#include <algorithm>
#include <utility>

#include "base/core/time.hpp"

namespace jobwarden::policy {

/// How long the job has worked since its last checkpoint: running, and neither starting nor hung.
class UnsavedWork {
 public:
  Duration total() const { return in_earlier_launches_ + in_this_launch_; }

  void add(Duration running) { in_this_launch_ += running; }
  void note_launch() { in_earlier_launches_ += std::exchange(in_this_launch_, Duration{}); }
  void note_end_of_start() { in_this_launch_ = {}; }
  void note_hang(Duration length) { in_this_launch_ -= std::min(in_this_launch_, length); }
  void note_checkpoint(Duration age) {
    in_earlier_launches_ = {};
    in_this_launch_ = std::min(in_this_launch_, age);
  }

 private:
  Duration in_earlier_launches_{};
  Duration in_this_launch_{};
};

}  // namespace jobwarden::policy
