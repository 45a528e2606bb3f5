#include "guard/policy/job_control.hpp"

#include <csignal>

namespace jobwarden::policy {
namespace {

// Time for a `tee` to write its last lines.
constexpr Duration kLeftoversFollow = std::chrono::milliseconds(250);
constexpr Duration kKillPatience = std::chrono::seconds(30);

}  // namespace

void JobControl::launch(Launch launch) {
  orders_.give(launch);
  launched_at_ = orders_.now();
  enter(State::running);
}

void JobControl::freeze() {
  if (!is(State::running)) return;
  orders_.give(keeper::Freeze{});
  enter(State::frozen);
}

void JobControl::thaw() {
  if (!is(State::frozen)) return;
  orders_.give(keeper::Thaw{});
  enter(State::running);
}

void JobControl::kill() {
  if (is(State::absent) || is(State::leaving)) return;
  orders_.give(keeper::Kill{});
  enter(State::leaving, kKillPatience);
}

void JobControl::terminate(int signal, Duration patience) {
  if (is(State::absent) || is(State::leaving)) return;
  orders_.give(keeper::SignalAll{signal});
  if (!is(State::terminating)) enter(State::terminating, patience);
}

void JobControl::linger(bool failed, Duration patience) {
  if (!is_live()) return;
  thaw();
  leftovers_patience_ = failed ? std::optional(patience) : std::nullopt;
  enter(State::lingering, kLeftoversFollow);
}

void JobControl::check_deadline() {
  if (!orders_.has_passed(deadline_)) return;
  if (is(State::terminating)) {
    kill();
  } else if (is(State::leaving)) {
    orders_.warn("a process of the job is still there {} after SIGKILL",
                 format_duration(kKillPatience));
    deadline_.reset();
  } else if (leftovers_patience_) {
    orders_.warn("the job failed and left processes behind; they were ended");
    terminate(SIGTERM, *leftovers_patience_);
  } else {
    orders_.give(keeper::Release{});
    enter(State::leaving, kKillPatience);
  }
}

void JobControl::wait_anew() {
  if (is_stuck()) enter(State::leaving, kKillPatience);
}

void JobControl::enter(State state, std::optional<Duration> limit) {
  state_ = state;
  deadline_ = limit ? Deadline(orders_.now() + *limit) : std::nullopt;
}

}  // namespace jobwarden::policy
