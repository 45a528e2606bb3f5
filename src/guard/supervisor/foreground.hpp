#pragma once

#include "guard/relaunch/job_input.hpp"
#include "node/process/launch.hpp"
#include "node/process/terminal.hpp"

namespace jobwarden {

/// Gives the job the terminal while it is awake, so that Ctrl-C always reaches somebody who is.
class Foreground {
 public:
  Foreground(bool use_terminal, JobInput& input) : terminal_(use_terminal), input_(input) {}

  bool has_terminal() const { return terminal_.descriptor() >= 0; }
  bool is_the_jobs() const { return terminal_.is_lent(); }

  void prepare(LaunchPlan& plan) {
    plan.terminal = terminal_.descriptor();
    plan.foreground = terminal_.lend_to_new_job();
    input_.note_terminal_lent(plan.foreground);
    frozen_ = false;
  }

  void note_launched(pid_t group) { job_group_ = group; }

  void note_gone() {
    job_group_ = 0;
    take_back();
  }

  void note_frozen() {
    frozen_ = true;
    take_back();
  }

  void note_awake() {
    if (std::exchange(frozen_, false)) lend();
  }

  /// False if the job cannot have it now, or it is not ours to give.
  bool lend() {
    const bool lent = job_group_ != 0 && !frozen_ && terminal_.lend_to(job_group_);
    input_.note_terminal_lent(terminal_.is_lent());
    return lent;
  }

  void take_back() {
    terminal_.take_back();
    input_.note_terminal_lent(false);
  }

 private:
  Terminal terminal_;
  JobInput& input_;
  pid_t job_group_ = 0;
  bool frozen_ = false;
};

}  // namespace jobwarden
