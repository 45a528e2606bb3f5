#pragma once

#include <cstdint>

#include "guard/policy/orders.hpp"

namespace jobwarden::policy {

/// The job's processes, as our orders have left them. An order that changes nothing is not given.
class JobControl {
 public:
  enum class State : std::uint8_t {
    absent,
    running,
    frozen,
    lingering,    ///< Its first process has exited, and the rest get a moment to follow.
    terminating,  ///< It has been signalled to end, and is killed at the deadline.
    leaving       ///< It has been killed or released.
  };

  explicit JobControl(Orders& orders) : orders_(orders) {}

  bool is(State state) const { return state_ == state; }
  /// Whether it is there and can still go on.
  bool is_live() const { return is(State::running) || is(State::frozen); }

  /// Of its present launch.
  Duration age() const { return orders_.now() - launched_at_; }

  void launch(Launch launch);
  void freeze();
  void thaw();
  void kill();
  /// Signal 0 only wakes it.
  void terminate(int signal, Duration patience);
  /// What a job that failed leaves behind is ended within `patience`. Other jobs' is left alone.
  void linger(bool failed, Duration patience);
  void note_gone() { enter(State::absent); }

  Deadline deadline() const { return deadline_; }
  void check_deadline();
  /// Whether a process has outlasted our kill for long, stuck in the kernel.
  bool is_stuck() const { return is(State::leaving) && !deadline_; }
  /// Gives such a process its time once more.
  void wait_anew();

 private:
  void enter(State state, std::optional<Duration> limit = std::nullopt);

  Orders& orders_;
  State state_ = State::absent;
  Duration launched_at_{};
  Deadline deadline_;
  std::optional<Duration> leftovers_patience_;  // Set if they are to be ended.
};

}  // namespace jobwarden::policy
