#pragma once

#include <sys/types.h>
#include <termios.h>

#include <optional>

namespace jobwarden {

/// Lends the controlling terminal to the job, as a shell does. Without one it does nothing.
class Terminal {
 public:
  /// `usable` is false where the process must leave its terminal alone.
  explicit Terminal(bool usable);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { take_back(); }

  /// One of the standard streams, or -1.
  int descriptor() const { return descriptor_; }
  bool is_lent() const { return own_modes_.has_value(); }

  /// For a new job, which makes itself the foreground. False if that is not ours to give.
  bool lend_to_new_job();

  /// For a job that had it before. False if the foreground is not ours to give.
  bool lend_to(pid_t group);

  /// Also undoes the modes that the job set: a killed one cannot.
  void take_back();

 private:
  int descriptor_ = -1;
  std::optional<termios> own_modes_;
  std::optional<termios> job_modes_;
};

/// Stops this process as the terminal would have, and with `whole_group` the rest of its
/// pipeline, which the shell also waits for. Returns when continued.
void stop_as_by_terminal(bool whole_group);

}  // namespace jobwarden
