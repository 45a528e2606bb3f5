// The policy's part that has the job save in time, and ends it at its limit.

#include <csignal>

#include "guard/policy/policy.hpp"

namespace jobwarden {
namespace {

constexpr Outcome kTimeout{JobState::timeout, kExitTimeLimit, CauseKind::time_limit};

}  // namespace

policy::Deadline Policy::save_at() const {
  if (outcome_ || failure_ || !heeds_the_end() || !stopper_.is_free_to_save() ||
      stopper_.work_is_saved())
    return std::nullopt;
  // Only the end is worth thawing a hot job for.
  return policy::earliest(
      {schedule_.last_save_at(), cause_ ? std::nullopt : schedule_.periodic_save_at()});
}

policy::Deadline Policy::time_limit_at() const {
  if (outcome_) return std::nullopt;
  const bool work_is_safe =
      stopper_.work_is_saved() || (job_.is(State::absent) && !relaunches_.none_yet() && !failure_);
  return policy::earliest({options_.time_limit, work_is_safe && schedule_.ends_the_job()
                                                    ? schedule_.warning_at()
                                                    : std::nullopt});
}

void Policy::check_time_limit() {
  if (orders_.has_passed(time_limit_at())) {
    if (job_.is_live() && !stopper_.work_is_saved()) {
      orders_.say("the time limit is reached: ending the job");
      outcome_ = kTimeout;
      cause_ = Cause::cancel;
      stopper_.terminate();
    } else {
      end_for_time();
    }
  }
  if (!orders_.has_passed(save_at())) return;
  schedule_.note_asked(orders_.now());
  stopper_.save_and_go_on();
}

void Policy::end_for_time() {
  orders_.say("the time limit is near: the run ends here");
  outcome_ = kTimeout;
  stop(Cause::abort);
}

void Policy::handle(keeper::Saved saved) {
  if (!stopper_.awaits_answer()) return;
  if (const auto took = stopper_.waited()) {
    schedule_.note_save_time(*took);
    hang_.excuse_save(*took);
  }
  ++saves_;
  handle(policy::Checkpointed{});
  // Before the job is let go, since whatever it did after that would be lost.
  if (!outcome_ && orders_.has_passed(schedule_.warning_at())) {
    schedule_.note_asked(orders_.now());
    if (schedule_.ends_the_job()) {
      end_for_time();
    } else {
      orders_.say("the job has saved, {} before its time limit",
                  format_duration(
                      std::max(Duration{}, schedule_.end().value_or(Duration{}) - orders_.now())));
    }
  }
  stopper_.on(saved);
}

void Policy::handle(policy::Checkpointed checkpoint) {
  unsaved_.note_checkpoint(checkpoint.age);
  schedule_.begin_period(orders_.now());
  relaunches_.note_checkpoint();
}

void Policy::handle(keeper::NoHandler event) {
  schedule_.note_not_ready(orders_.now());
  stopper_.on(event);
}

}  // namespace jobwarden
